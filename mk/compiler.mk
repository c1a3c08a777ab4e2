# What a build remembers of its compiler and flags, and the hardening that is added to them.

# $(call quote,TEXT): as one word for the shell.
quote = '$(subst ','\'',$1)'

# Each setting is kept in a file that changes only when it does, so a new value rebuilds.
SETTINGS := $(BUILD)/settings
COMPILE_SETTINGS := CC CPPFLAGS CFLAGS
LINK_SETTINGS := LDFLAGS LDLIBS
KEPT_SETTINGS := $(notdir $(wildcard $(SETTINGS)/*))

# After `make CC=clang`, a bare `sudo make install` must install that build, and not make another.
ifneq ($(filter install,$(MAKECMDGOALS)),)
$(foreach name,$(KEPT_SETTINGS),$(if $(filter command environment,$(origin $(name))),, \
	$(eval $(name) := $$(shell cat $(SETTINGS)/$(name)))))
endif

# Compared here and not in the recipe, so that `make -n` and `make -q` tell the truth.
CHANGED_SETTINGS := $(foreach name,$(COMPILE_SETTINGS) $(LINK_SETTINGS),$(shell \
	printf '%s\n' $(call quote,$($(name))) | cmp -s - $(SETTINGS)/$(name) || echo $(name)))

.PHONY: changed
$(CHANGED_SETTINGS:%=$(SETTINGS)/%): changed

$(addprefix $(SETTINGS)/,$(COMPILE_SETTINGS) $(LINK_SETTINGS)):
	@mkdir -p $(@D)
	@printf '%s\n' $(call quote,$($(@F))) >$@

$(LIBRARY_OBJECTS) $(patsubst %.c,$(BUILD)/obj/%.o,$(COMMAND_SOURCES) $(UNIT_SOURCES)): \
	$(COMPILE_SETTINGS:%=$(SETTINGS)/%) mk/compiler.mk
$(PROGRAMS) $(UNIT_TESTS): $(LINK_SETTINGS:%=$(SETTINGS)/%)

# _FORTIFY_SOURCE needs the optimiser and hides calls from the sanitizers. A level that the
# compiler or the packager has chosen stands.
PREDEFINED := $(shell $(CC) $(CPPFLAGS) $(CFLAGS) -dM -E - </dev/null 2>/dev/null | \
	grep -ow -e __OPTIMIZE__ -e _FORTIFY_SOURCE)
ifeq ($(PREDEFINED)$(findstring -fsanitize=,$(CC) $(CFLAGS)),__OPTIMIZE__)
FORTIFY := -D_FORTIFY_SOURCE=2
endif

# These come before the user's flags, which can therefore undo any of them.
HARDENING := -fPIE -fstack-protector-strong -fstack-clash-protection $(FORTIFY)
LINK_HARDENING := -pie -Wl,-z,relro,-z,now,-z,noexecstack
