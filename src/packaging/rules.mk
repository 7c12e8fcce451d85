.PHONY: install uninstall dist deb FORCE

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
ZSHDIR ?= $(DATADIR)/zsh/site-functions

# Installed files refer to each other by relative paths only, so the tree can be moved.
relative_path = $(shell realpath -ms --relative-to='$(1)' '$(2)')
LIBDIR_FROM_BINDIR := $(call relative_path,$(BINDIR),$(LIBDIR))

$(BUILD)/obj/src/tool/cmd/run/environment.o: PROJECT_FLAGS += -DLIBDIR_FROM_BINDIR='"$(LIBDIR_FROM_BINDIR)"'
$(BUILD)/obj/src/tool/cmd/run/environment.o: $(BUILD)/obj/libdir
$(BUILD)/obj/libdir: FORCE
	@mkdir -p $(@D); [ "$$(cat $@ 2>/dev/null)" = '$(LIBDIR_FROM_BINDIR)' ] || echo '$(LIBDIR_FROM_BINDIR)' >$@

# $(call each_installed,ACTION) calls ACTION with a mode, a folder and its files, for every folder.
define each_installed
$(call $(1),755,$(BINDIR),$(BUILD)/pcshim wrappers/pcrun)
$(call $(1),644,$(LIBDIR),$(BUILD)/libpcshim.so)
$(call $(1),644,$(LIBDIR)/pcshim,$(filter $(BUILD)/libpcshim-%,$(PRODUCTS)))
$(call $(1),644,$(LIBDIR)/pkgconfig,$(STAGE)/pcshim.pc)
$(call $(1),644,$(INCLUDEDIR),$(wildcard include/*))
$(call $(1),644,$(DATADIR)/man/man1,$(wildcard docs/man/*.1))
$(call $(1),644,$(DATADIR)/man/man3,$(wildcard docs/man/*.3))
$(call $(1),644,$(DATADIR)/doc/pcshim,README.md LICENSE)
$(call $(1),644,$(DATADIR)/doc/pcshim/docs,$(wildcard docs/*.md docs/*.png))
$(call $(1),644,$(DATADIR)/bash-completion/completions,$(STAGE)/pcshim $(STAGE)/pcrun)
$(call $(1),644,$(ZSHDIR),$(STAGE)/_pcshim)
endef
copy_in = install -D -m $(1) -t '$(DESTDIR)$(2)' $(3)
take_out = rm -f $(foreach file,$(3),'$(DESTDIR)$(2)/$(notdir $(file))')

# LD_PRELOAD=libpcshim.so finds the library through the loader's cache.
REFRESH_LOADER = $(if $(DESTDIR),,[ "$$(id -u)" != 0 ] || PATH=$$PATH:/sbin:/usr/sbin ldconfig)

STAGE := $(BUILD)/obj/stage
$(STAGE): FORCE
	@install -Dm 644 src/packaging/completion.bash $@/pcshim
	@install -m 644 src/packaging/completion.bash $@/pcrun
	@install -m 644 src/packaging/completion.zsh $@/_pcshim
	@rm -f $@/pcshim.pc; sed -e 's|@VERSION@|$(VERSION)|' \
		-e 's|@INCLUDEDIR_FROM_PKGCONFIGDIR@|$(call relative_path,$(LIBDIR)/pkgconfig,$(INCLUDEDIR))|' \
		src/packaging/pcshim.pc.in >$@/pcshim.pc

install: all $(STAGE)
	$(call each_installed,copy_in)
	$(REFRESH_LOADER)

uninstall:
	$(call each_installed,take_out)
	rmdir '$(DESTDIR)$(LIBDIR)/pcshim' '$(DESTDIR)$(DATADIR)/doc/pcshim/docs' \
		'$(DESTDIR)$(DATADIR)/doc/pcshim' 2>/dev/null || :
	$(REFRESH_LOADER)

dist:
	@mkdir -p $(BUILD)
	tar -czf $(BUILD)/pcshim-$(VERSION).tar.gz --transform 's|^|pcshim-$(VERSION)/|S' --sort=name \
		--owner=0 --group=0 --numeric-owner --exclude=__pycache__ Makefile README.md LICENSE \
		.ci .clang-format .clang-tidy .gitignore docs include src tests wrappers

deb:
	rm -rf $(BUILD)/deb
	$(MAKE) install PREFIX=/usr DESTDIR=$(BUILD)/deb ZSHDIR=/usr/share/zsh/vendor-completions
	src/packaging/make-deb $(BUILD)/deb $(VERSION) $(BUILD)
