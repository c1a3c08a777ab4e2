# make dist and make deb.

RELEASE := profpipe-$(VERSION)
SHELL_FILES += tools/tarball tests/lib/release.bash

.PHONY: dist deb

dist:
	@mkdir -p $(BUILD)
	tools/tarball $(RELEASE) $(BUILD)

# dpkg-buildpackage writes in the source and in its parent, so it is given a copy. It starts a
# make of its own, which this one's BUILD, PREFIX and jobs must not reach.
deb:
	@tools/packages install build deb
	@$(MAKE) -s dist
	rm -rf $(BUILD)/deb
	mkdir $(BUILD)/deb
	tar -xzf $(BUILD)/$(RELEASE).tar.gz --no-same-owner -C $(BUILD)/deb
	cd $(BUILD)/deb/$(RELEASE) && \
		env -u MAKEFLAGS -u MAKELEVEL dpkg-buildpackage --build=binary --no-sign
	cp $(BUILD)/deb/profpipe_$(VERSION)_*.deb $(BUILD)
