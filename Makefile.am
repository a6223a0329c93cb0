ACLOCAL_AMFLAGS = -I config

AM_CPPFLAGS = -D_GNU_SOURCE -DPROVIDER_DIR='"$(providerdir)"' \
	-DSYSCONF_DIR='"$(sysconfdir)"' \
	-I$(srcdir)/include -I$(srcdir)/src -I$(srcdir)/util \
	$(FABRIC_CFLAGS) $(EXPAT_CFLAGS) $(HWLOC_CFLAGS) $(SMARTCOLS_CFLAGS) \
	$(JANSSON_CFLAGS) $(LIBNL_CFLAGS) $(CMOCKA_CFLAGS)
AM_CFLAGS = -std=c11 -Wall -Wextra -Wshadow -Wmissing-prototypes \
	-Wstrict-prototypes $(WERROR)

bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
noinst_LTLIBRARIES =
check_LTLIBRARIES =
dist_man_MANS =
TESTS =
CLEANFILES =
EXTRA_DIST = autogen.sh CONTRIBUTING.md debian docs nicaff.spec scripts \
	test/conftest.py test/harness.py test/pytest.ini \
	test/expected test/guest test/nodes test/nodesim test/stacks test/system
dist_doc_DATA = README.md docs/formats.md docs/recipes.md

dist-hook:
	find $(distdir) -name __pycache__ -prune -exec rm -rf {} +

include src/Makefile.include
include prov/Makefile.include
include fabtests/Makefile.include
include util/Makefile.include
include examples/Makefile.include
include man/Makefile.include
include test/unit/Makefile.include
include test/fuzz/Makefile.include
include test/bench/Makefile.include
