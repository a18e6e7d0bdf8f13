# ---- What is installed beside the library ----

dist_man_MANS = docs/man/duosort.1 docs/man/duosort.3
pkgconfigdir = $(libdir)/pkgconfig
cmakedir = $(libdir)/cmake/duosort
pkgconfig_DATA = packaging/duosort.pc
cmake_DATA = packaging/duosort-config.cmake packaging/duosort-config-version.cmake
EXTRA_DIST += packaging/duosort.pc.in packaging/duosort-config.cmake.in \
	packaging/duosort-config-version.cmake.in
CLEANFILES += $(pkgconfig_DATA) $(cmake_DATA)

# By make and not by configure, which leaves the folders unexpanded. In duosort.pc, a folder under
# the prefix is written from ${prefix}, so that an installed tree can be moved.
fill_in = $(AM_V_GEN)$(MKDIR_P) packaging && $(SED) -e 's|@prefix[@]|$(prefix)|' \
	-e 's|@libdir[@]|$(libdir)|' -e 's|@includedir[@]|$(includedir)|' \
	-e 's|@version[@]|$(VERSION)|' -e 's|@private_libs[@]|$(OPENMP_CFLAGS) -pthread $(LIBS)|' \
	-e 's|^\([a-z]*dir\)=$(prefix)\(/.*\)*$$|\1=$${prefix}\2|' $(srcdir)/$@.in >$@
packaging/duosort.pc: packaging/duosort.pc.in Makefile
	$(fill_in)
packaging/duosort-config.cmake: packaging/duosort-config.cmake.in Makefile
	$(fill_in)
packaging/duosort-config-version.cmake: packaging/duosort-config-version.cmake.in Makefile
	$(fill_in)
