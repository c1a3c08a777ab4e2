# make install and make uninstall.

PREFIX ?= /usr/local
INSTALL ?= install

# Make splits names at spaces, so the destination is only ever a quoted word for the shell.
# Not every shell expands the ~ of PREFIX=~/.local.
quote_path = $(subst '~/,"$$HOME"'/,$(call quote,$1))
DESTINATION = $(call quote_path,$(DESTDIR))$(call quote_path,$(PREFIX))

COMPLETIONS := share/bash-completion/completions
DOCUMENTS := share/doc/profpipe

# $(call each_group,ACTION) calls ACTION with a mode, a directory below the prefix, and its files.
# The scripts look for lib/profpipe beside their bin, so those two cannot move apart.
define each_group
$(call $1,755,bin,$(COMMANDS))
$(call $1,644,lib/profpipe,$(filter $(BUILD)/lib/%,$(SCRIPTS)))
$(call $1,644,share/man/man1,$(wildcard man/*.1))
$(call $1,644,share/man/man5,$(wildcard man/*.5))
$(call $1,644,share/man/man7,$(wildcard man/*.7))
$(call $1,644,share/profpipe/schemas,$(wildcard schemas/*.*))
$(call $1,644,$(COMPLETIONS),$(COMPLETION))
$(call $1,644,$(DOCUMENTS),$(wildcard *.md))
$(call $1,644,$(DOCUMENTS)/docs,$(wildcard docs/*.*))
$(call $1,644,$(DOCUMENTS)/examples,$(wildcard pipelines/*.example))
$(call $1,755,$(DOCUMENTS)/examples,$(wildcard pipelines/*.sh))
endef

# Innermost first. Other software shares the rest, such as bin.
OWN_DIRECTORIES := lib/profpipe share/profpipe/schemas share/profpipe \
	$(DOCUMENTS)/docs $(DOCUMENTS)/examples $(DOCUMENTS)

install_group = $(INSTALL) -D -m $1 -t $(DESTINATION)/$2 $3
remove_group = for name in $(notdir $3); do rm -f $(DESTINATION)/$2/"$$name" || exit; done

.PHONY: install uninstall test-install

# bash-completion loads a command's completion from the file of that name.
install: all
	$(call each_group,install_group)
	for name in $(notdir $(COMMANDS)); do \
		ln -sf $(notdir $(COMPLETION)) $(DESTINATION)/$(COMPLETIONS)/"$$name" || exit; \
	done

uninstall:
	$(call each_group,remove_group)
	$(call remove_group,,$(COMPLETIONS),$(COMMANDS))
	for name in $(OWN_DIRECTORIES); do \
		[ ! -d $(DESTINATION)/$$name ] || \
		rmdir --ignore-fail-on-non-empty $(DESTINATION)/$$name || exit; \
	done

# Each suite builds a copy of the source for itself.
test-install:
	@tools/packages install build test deb install
	@mkdir -p $(BUILD)
	@PYTHON='$(PYTHON)' tests/run $(BUILD) tests/install
