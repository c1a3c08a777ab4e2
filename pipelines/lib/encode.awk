# Prints its one line, encoded.

{ print encode($0) }
