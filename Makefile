# make          build every program into build/bin; installs nothing
# make demo     install what is missing, build, and run the main pipe on the sample
# make test     install what is missing, build, and run the tests
# make install  into PREFIX (/usr/local), below DESTDIR; make uninstall undoes it
# make dist     a tarball of the source, in build/
# make deb      install what is missing, and make a Debian package in build/
# make test-install install from a tarball, a package and a clone, and run each
# make test-peers compare with JAX and xprof, from PyPI
# make test-slurm run profile-archive on a Slurm of one node, which it starts
# make test-browser load the HTML report in Chromium
# make sanitize the tests again, under ASan and UBSan
# make sanitize-threads the tests of threads, under ThreadSanitizer
# make lint     the compiler's strict warnings, and every linter
# make format   lay the code out as make lint wants it
# make bench    speed and memory against peers from PyPI

VERSION := 0.2.0
BUILD ?= build
CFLAGS ?= -O2 -fno-asynchronous-unwind-tables
PKG_CONFIG ?= pkg-config

WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla -Wno-missing-field-initializers

# So that a program holds only the functions that it uses.
SECTIONS := -ffunction-sections -fdata-sections

# Their names would be an eighth of its size, and are kept only for debugging.
SYMBOLS = $(if $(filter -g%,$(CFLAGS)),,-s)

# pkg-config is asked late, when the packages are there, and only once for each variable.
once = $(eval $1 := $$(shell $2))$($1)

# msgpack-c renamed itself in version 6.
MSGPACK = $(call once,MSGPACK,$(PKG_CONFIG) --exists msgpack-c && echo msgpack-c || echo msgpack)
LIBRARIES = libprotobuf-c $(MSGPACK) libisal yajl gsl sqlite3
PACKAGE_CFLAGS = $(call once,PACKAGE_CFLAGS,$(PKG_CONFIG) --cflags $(LIBRARIES))
PACKAGE_LIBS = $(call once,PACKAGE_LIBS,$(PKG_CONFIG) --libs $(LIBRARIES))
LIBRARY_FLAGS = $(patsubst -I%,-isystem %,$(PACKAGE_CFLAGS))
SOURCE_FLAGS = -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DPROFPIPE_VERSION='"$(VERSION)"' \
	-Ilibcommon -isystem $(BUILD)/gen $(LIBRARY_FLAGS)
LINK = $(CC) $(HARDENING) $(LINK_HARDENING) $(SYMBOLS) $(CFLAGS) $(LDFLAGS) \
	-Wl,--as-needed,--gc-sections -o $@ $(filter-out $(SETTINGS)/%,$^) \
	$(PACKAGE_LIBS) -lm -pthread $(LDLIBS)

LIBRARY_SOURCES := $(sort $(wildcard libcommon/*/*.c libcommon/*/*/*.c))
COMMAND_SOURCES := $(sort $(wildcard cmd/*.c))
UNIT_SOURCES := $(sort $(wildcard tests/unit/*.c))
PROTO_SOURCES := $(patsubst schemas/%.proto,$(BUILD)/gen/%.pb-c.c,$(wildcard schemas/*.proto))
EMBEDDED := $(wildcard schemas/*.tsv libcommon/render/html/*.css libcommon/render/html/*.js)
GENERATED := $(PROTO_SOURCES) $(patsubst %,$(BUILD)/gen/%.inc,$(notdir $(EMBEDDED)))

LIBRARY_OBJECTS := $(LIBRARY_SOURCES:%.c=$(BUILD)/obj/%.o) $(PROTO_SOURCES:.c=.o)
PROGRAMS := $(COMMAND_SOURCES:cmd/%.c=$(BUILD)/bin/%)
SCRIPTS := $(BUILD)/bin/profile-report \
	$(patsubst pipelines/lib/%,$(BUILD)/lib/profpipe/%,$(wildcard pipelines/lib/*))
UNIT_TESTS := $(UNIT_SOURCES:tests/unit/%.c=$(BUILD)/unit/%)

.PHONY: all units demo test test-browser test-slurm test-peers sanitize sanitize-brief lint format bench clean
.PHONY: check-packages sanitize-threads lint-shell
.SECONDARY:
.DELETE_ON_ERROR:

all: $(PROGRAMS) $(SCRIPTS)

units: $(UNIT_TESTS)

check-packages:
	@CC='$(CC)' PKG_CONFIG='$(PKG_CONFIG)' tools/packages check build

$(BUILD)/gen/%.pb-c.c: schemas/%.proto | check-packages
	@mkdir -p $(@D)
	protoc-c --proto_path=schemas --c_out=$(@D) $<

# A table of data, a style sheet or a script becomes a C string.
$(foreach file,$(EMBEDDED),$(eval vpath $(notdir $(file)) $(dir $(file))))
$(BUILD)/gen/%.inc: %
	@mkdir -p $(@D)
	sed 's/["\\?]/\\&/g; s/.*/"&\\n"/' $< >$@

$(BUILD)/gen/%.o: $(BUILD)/gen/%.c
	$(CC) $(SOURCE_FLAGS) $(HARDENING) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(BUILD)/obj/%.o: %.c Makefile $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) $(WARNINGS) $(HARDENING) $(SECTIONS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/libcommon.a: $(LIBRARY_OBJECTS)
	@rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/bin/%: $(BUILD)/obj/cmd/%.o $(BUILD)/libcommon.a
	@mkdir -p $(@D)
	$(LINK)

$(BUILD)/bin/%: pipelines/%
	install -D -m 755 $< $@

$(BUILD)/lib/profpipe/%: pipelines/lib/%
	install -D -m 644 $< $@

$(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.o $(BUILD)/libcommon.a
	@mkdir -p $(@D)
	$(LINK)

SAMPLE := tests/data/sample
CORPUS ?= ../shared/corpus
PYTHON ?= /usr/bin/python3
SANITIZE := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all
THREADED_SOURCES := $(wildcard $(patsubst %,libcommon/%/*.c,base dialect stream import import/xplane))
EVERY_CORE = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
STRICT_BUILD ?= $(BUILD)/strict
ANALYZER_NODES ?= 12500
C_FILES = $(shell find cmd libcommon tests -name '*.[ch]' | sort)
SHELL_FILES = .ci/run $(wildcard tools/*) tests/run tests/lib/helpers.bash $(wildcard tests/*.bats) \
	$(wildcard pipelines/profile-* pipelines/*.sh pipelines/*/*.sh tests/*/*.bats)

demo:
	@tools/packages install build
	@$(MAKE) -s $(EVERY_CORE) all
	PATH='$(abspath $(BUILD))/bin':"$$PATH" && \
	xplane2msgpack $(SAMPLE)/transformer.xplane.pb.gz | \
	roofline --devices $(SAMPLE)/devices.tsv | \
	report-text --top 10

test:
	@tools/packages install build test
	@$(MAKE) -s $(EVERY_CORE) all units
	@CORPUS='$(abspath $(CORPUS))' PYTHON='$(PYTHON)' tests/run $(BUILD) $(SUITES)

test-slurm:
	@tools/packages install build test slurm
	@$(MAKE) -s all
	@PYTHON='$(PYTHON)' tests/run $(BUILD) tests/slurm

test-browser:
	@tools/packages install build test browser
	@$(MAKE) -s all
	@PYTHON='$(PYTHON)' tests/run $(BUILD) tests/browser

sanitize:
	@$(MAKE) test BUILD=$(BUILD)/sanitize CFLAGS='$(SANITIZE)'

# Mostly the suites that give the programs bad input. All of them take too long for CI.
BRIEF_SUITES := unit faults limits xplane2msgpack trace2msgpack hlo2msgpack vendors out-of-memory \
	flows event-filter writers report-html report-text pytorch diagnosis

sanitize-brief:
	@$(MAKE) sanitize SUITES='$(BRIEF_SUITES:%=tests/%.bats)'

# ThreadSanitizer may not start where addresses are randomised widely. A container may forbid setarch.
sanitize-threads:
	@tools/packages install build test
	@$(MAKE) -s $(BUILD)/threads/bin/xplane2msgpack $(BUILD)/threads/preload/cores.so \
		BUILD=$(BUILD)/threads CFLAGS='-O1 -g -fsanitize=thread' LIBRARY_SOURCES='$(THREADED_SOURCES)'
	@PYTHON='$(PYTHON)' $$(setarch -R true 2>/dev/null && echo setarch -R) \
		tests/run $(BUILD)/threads tests/threads.bats

# Each virtual environment holds what its file in tests/requirements lists.
$(BUILD)/venv/%/ready: tests/requirements/%.txt
	@tools/packages install $*
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --requirement $<
	@touch $@

lint: $(BUILD)/venv/lint/ready
	@tools/packages install build lint
	$(MAKE) -s all BUILD=$(STRICT_BUILD) CFLAGS='-O2 -Werror'
	clang-format --dry-run --Werror $(C_FILES)
	$(MAKE) -s BUILD=$(STRICT_BUILD) lint-shell $(patsubst %,tidy/%,$(filter %.c,$(C_FILES)))
	$(<D)/bin/ruff check --quiet tests
	$(<D)/bin/ruff format --quiet --diff tests
	mandoc -Tlint -Wwarning man/*

lint-shell:
	shellcheck $(SHELL_FILES)

# The analyser's default budget for a function is 18 times this, and too slow for CI.
tidy/%:
	@clang-tidy --quiet $* -- $(SOURCE_FLAGS) -fno-caret-diagnostics \
		-Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_NODES)

format: $(BUILD)/venv/lint/ready
	clang-format -i $(C_FILES)
	$(<D)/bin/ruff check --quiet --fix-only tests
	$(<D)/bin/ruff format --quiet tests

# conda-forge's Nsight Compute holds an nsys that needs no GPU. NSYS may name another.
export NSYS ?= $(abspath $(BUILD))/nsight/nsys

$(abspath $(BUILD))/nsight/nsys:
	micromamba create -q -y -p $(@D) -c conda-forge --override-channels --no-deps nsight-compute
	printf '#!/bin/sh\nexec %s "$$@"\n' $(@D)/nsight-compute-*/host/target-linux-*/nsys >$@
	chmod +x $@

test-peers: all $(BUILD)/venv/peers/ready $(NSYS)
	for check in tests/peers/*.py; do \
		PATH='$(abspath $(BUILD))/bin':"$$PATH" PYTHONPATH=tests/lib \
		$(BUILD)/venv/peers/bin/python -B $$check $(CORPUS) || exit; \
	done

bench: all $(BUILD)/venv/peers/ready $(NSYS)
	$(BUILD)/venv/peers/bin/python -B tests/bench/run.py $(BUILD)/bin $(CORPUS)

clean:
	rm -rf $(BUILD)

include $(wildcard mk/*.mk)

-include $(patsubst %.c,$(BUILD)/obj/%.d,$(LIBRARY_SOURCES) $(COMMAND_SOURCES) $(UNIT_SOURCES))
