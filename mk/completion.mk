# Bash completion, from what each program's option table prints for --help.

COMMANDS := $(filter $(BUILD)/bin/%,$(PROGRAMS) $(SCRIPTS))
COMPLETION := $(BUILD)/share/bash-completion/completions/profpipe
SHELL_FILES += completion/generate completion/complete.bash

all: $(COMPLETION)

$(COMPLETION): completion/generate completion/complete.bash $(PROGRAMS) $(SCRIPTS)
	@mkdir -p $(@D)
	@completion/generate $(COMMANDS) >$@
