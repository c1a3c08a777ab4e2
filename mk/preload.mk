# The libraries through which tests/faults.bats makes calls fail. They are never sanitized, since
# the shell and its tools load them too.
units: $(patsubst tests/preload/%.c,$(BUILD)/preload/%.so,$(wildcard tests/preload/*.c))

$(BUILD)/preload/%.so: tests/preload/%.c tests/preload/fault.h
	@mkdir -p $(@D)
	$(CC) -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 $(WARNINGS) -O1 -shared -fPIC -o $@ $< -ldl
