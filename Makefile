# make          build every program into build/bin; installs nothing
# make demo     install what is missing, build, and run the main pipe on the sample
# make test     install what is missing, build, and run the tests
# make sanitize the tests again, under ASan and UBSan
# make lint     the compiler's strict warnings, and every linter
# make bench    speed and memory against peers from PyPI

VERSION := 0.1.0
BUILD ?= build
CFLAGS ?= -O2 -g -flto=auto
PKG_CONFIG ?= pkg-config

WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla -Wno-missing-field-initializers

# msgpack-c renamed itself in version 6. These are expanded late, once the packages are there.
MSGPACK = $(shell $(PKG_CONFIG) --exists msgpack-c && echo msgpack-c || echo msgpack)
LIBRARIES = libprotobuf-c $(MSGPACK) zlib yajl
LIBRARY_FLAGS = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(LIBRARIES)))
SOURCE_FLAGS = -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DPROFPIPE_VERSION='"$(VERSION)"' \
	-Ilibcommon -isystem $(BUILD)/gen $(LIBRARY_FLAGS)
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed -o $@ $^ \
	$(shell $(PKG_CONFIG) --libs $(LIBRARIES)) -lm $(LDLIBS)

LIBRARY_SOURCES := $(sort $(wildcard libcommon/*/*.c libcommon/*/*/*.c))
COMMAND_SOURCES := $(sort $(wildcard cmd/*.c))
UNIT_SOURCES := $(sort $(wildcard tests/unit/*.c))
PROTO_SOURCES := $(patsubst schemas/%.proto,$(BUILD)/gen/%.pb-c.c,$(wildcard schemas/*.proto))
GENERATED := $(PROTO_SOURCES) $(patsubst schemas/%,$(BUILD)/gen/%.inc,$(wildcard schemas/*.tsv))

LIBRARY_OBJECTS := $(LIBRARY_SOURCES:%.c=$(BUILD)/obj/%.o) $(PROTO_SOURCES:.c=.o)
PROGRAMS := $(COMMAND_SOURCES:cmd/%.c=$(BUILD)/bin/%)
UNIT_TESTS := $(UNIT_SOURCES:tests/unit/%.c=$(BUILD)/unit/%)

.PHONY: all clean check-packages
.SECONDARY:
.DELETE_ON_ERROR:

all: $(PROGRAMS)

check-packages:
	@CC='$(CC)' PKG_CONFIG='$(PKG_CONFIG)' tools/packages check build

$(BUILD)/gen/%.pb-c.c: schemas/%.proto | check-packages
	@mkdir -p $(@D)
	protoc-c --proto_path=schemas --c_out=$(@D) $<

# A table of data becomes a C string.
$(BUILD)/gen/%.tsv.inc: schemas/%.tsv
	@mkdir -p $(@D)
	sed 's/["\\]/\\&/g; s/.*/"&\\n"/' $< >$@

$(BUILD)/gen/%.o: $(BUILD)/gen/%.c
	$(CC) $(SOURCE_FLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(BUILD)/obj/%.o: %.c Makefile $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/libcommon.a: $(LIBRARY_OBJECTS)
	@rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/bin/%: $(BUILD)/obj/cmd/%.o $(BUILD)/libcommon.a
	@mkdir -p $(@D)
	$(LINK)

$(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.o $(BUILD)/libcommon.a
	@mkdir -p $(@D)
	$(LINK)

clean:
	rm -rf $(BUILD)

-include $(patsubst %.c,$(BUILD)/obj/%.d,$(LIBRARY_SOURCES) $(COMMAND_SOURCES) $(UNIT_SOURCES))
