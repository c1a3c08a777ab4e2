# make fuzz       fuzz each parser for FUZZ_SECONDS, under ASan and UBSan; -j runs several at once
# make fuzz-brief the same for a few runs with a fixed seed, after the inputs that once failed
#
# fuzz/xplane and fuzz-brief/xplane run one target. A failing input is left in build/fuzz, and
# build/fuzz/fuzzer --xplane FILE repeats it. Once it is fixed, keep it in tests/fuzz/found/xplane.

FUZZ_SECONDS ?= 600
FUZZ_CC ?= clang
FUZZ_TARGETS := stream xplane trace csv hlo-text hlo-proto buffers condition record snapshot job-log vendor
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_BRIEF_RUNS := 500

# Stack depth and compared values vary with a run's addresses, so they would make runs differ.
# Tracing comparisons would also take a third of the time, and the dictionaries do its job.
FUZZ_CFLAGS := -O1 -gline-tables-only -Werror -DPROFPIPE_FUZZING \
	-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all \
	-fno-sanitize-coverage=stack-depth,trace-cmp

FUZZ_RUN = $(FUZZ_BUILD)/fuzzer --$* -dict=$(FUZZ_BUILD)/seeds/$*.dict -max_len=16384 -entropic=0 -len_control=100 \
	-timeout=20 -malloc_limit_mb=512 -detect_leaks=0 -close_fd_mask=2 -artifact_prefix=$(FUZZ_BUILD)/$*-
FUZZ_SEEDS = $(FUZZ_BUILD)/seeds/$* $(wildcard tests/fuzz/found/$*)
FUZZ_REPORT = >$(FUZZ_BUILD)/$*.log 2>&1 || { tail -n 80 $(FUZZ_BUILD)/$*.log; exit 1; }; \
	echo "$*: $$(grep DONE $(FUZZ_BUILD)/$*.log)"

.PHONY: fuzz fuzz-brief fuzz-ready

fuzz: $(FUZZ_TARGETS:%=fuzz/%)

fuzz-brief: $(FUZZ_TARGETS:%=fuzz-brief/%)

# The corpus lasts, so that each run goes on from the one before.
fuzz/%: fuzz-ready
	@mkdir -p $(FUZZ_BUILD)/corpus/$*
	@$(FUZZ_RUN) -max_total_time=$(FUZZ_SECONDS) $(FUZZ_BUILD)/corpus/$* $(FUZZ_SEEDS) $(FUZZ_REPORT)

# Rereading the corpus goes by the clock.
fuzz-brief/%: fuzz-ready
	@rm -rf $(FUZZ_BUILD)/brief/$* && mkdir -p $(FUZZ_BUILD)/brief/$*
	@$(FUZZ_RUN) -seed=1 -runs=$(FUZZ_BRIEF_RUNS) -reload=0 \
		$(FUZZ_BUILD)/brief/$* $(FUZZ_SEEDS) $(FUZZ_REPORT)

fuzz-ready:
	@tools/packages install build fuzz
	@$(MAKE) -s $(FUZZ_BUILD)/seeds BUILD=$(FUZZ_BUILD) CC=$(FUZZ_CC) CFLAGS='$(FUZZ_CFLAGS)' \
		IS_FUZZING=yes

# The rest is for that inner make, whose BUILD is the fuzzer's own.
ifdef IS_FUZZING
FUZZ_PROGRAMS := $(subst _,-,$(shell grep -oP '\w+(?=_main})' tests/fuzz/run.c))
FUZZ_WRAPPED := $(shell grep -oP '^WRAPPED.\K\w+' tests/fuzz/reclaim.c)
FUZZ_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tests/fuzz/*.c) $(FUZZ_PROGRAMS:%=cmd/%.c))

$(BUILD)/obj/cmd/%.o: CPPFLAGS += -include tests/fuzz/fuzz.h -Dmain=$(subst -,_,$(*F))_main

$(BUILD)/fuzzer: $(FUZZ_OBJECTS) $(BUILD)/libcommon.a
	$(LINK) -fsanitize=fuzzer $(FUZZ_WRAPPED:%=-Wl,--wrap=%)

$(BUILD)/seeds: $(BUILD)/fuzzer tests/fuzz/seeds.py $(wildcard tests/cases/*.py tests/data/hlo/*)
	rm -rf $@ $@.new
	PYTHONPATH=tests/lib $(PYTHON) -B tests/fuzz/seeds.py $< $@.new
	mv $@.new $@

-include $(FUZZ_OBJECTS:.o=.d)
endif
