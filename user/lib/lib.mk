# SPDX-License-Identifier: BSD-2-Clause
# libxdpml is linked from the same objects as the command, and exports only its header's names.
LIBDIR ?= $(PREFIX)/lib
SONAME := libxdpml.so.0
LIBRARY_FILE := libxdpml.so.$(VERSION)
HOST_FLAGS += -fPIC -fvisibility=hidden

all: $(BUILD)/$(LIBRARY_FILE)

$(call objects,$(CORE_SOURCES)): user/lib/lib.mk

$(BUILD)/$(LIBRARY_FILE): $(call objects,$(wildcard user/lib/*.c)) $(BUILD)/core.a user/lib/xdpml.map
	$(CC) $(HOST_FLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME),--as-needed \
		-Wl,--version-script,user/lib/xdpml.map -o $@ $(filter-out %.map,$^) $(LDLIBS)
	ln -sf $(LIBRARY_FILE) $(BUILD)/$(SONAME)
	ln -sf $(SONAME) $(BUILD)/libxdpml.so

# $(call install-library,ROOT)
define install-library
	install -D -m 644 user/lib/xdpml.h $(1)$(PREFIX)/include/xdpml.h
	install -D -m 644 $(BUILD)/$(LIBRARY_FILE) $(1)$(LIBDIR)/$(LIBRARY_FILE)
	cp -P $(BUILD)/$(SONAME) $(BUILD)/libxdpml.so $(1)$(LIBDIR)
	sed '1d; s|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@VERSION@|$(VERSION)|' \
		user/lib/xdpml.pc.in | install -D -m 644 /dev/stdin $(1)$(LIBDIR)/pkgconfig/xdpml.pc
endef

# The example is built as a user would build it, from an installed copy and through pkg-config.
test-programs: $(BUILD)/example
lint-built: export HOST_FLAGS += -Iuser/lib
$(BUILD)/example: examples/example.c $(BUILD)/$(LIBRARY_FILE) user/lib/xdpml.pc.in
	$(call install-library,$(BUILD)/staged)
	$(CC) -std=c99 -pedantic $(WARNINGS) $(CFLAGS) $(LDFLAGS) -o $@ $< -Wl,-rpath,'$$ORIGIN' \
		$$(PKG_CONFIG_SYSROOT_DIR=$(BUILD)/staged \
		   PKG_CONFIG_LIBDIR=$(BUILD)/staged$(LIBDIR)/pkgconfig pkg-config --cflags --libs xdpml)

install::
	$(call install-library,$(DESTDIR))

uninstall::
	rm -f $(DESTDIR)$(PREFIX)/include/xdpml.h $(DESTDIR)$(LIBDIR)/pkgconfig/xdpml.pc \
		$(addprefix $(DESTDIR)$(LIBDIR)/,$(LIBRARY_FILE) $(SONAME) libxdpml.so)
