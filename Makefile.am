ACLOCAL_AMFLAGS = -I config

AM_CPPFLAGS = -D_GNU_SOURCE -DPROVIDER_DIR='"$(providerdir)"' \
	-DSYSCONF_DIR='"$(sysconfdir)"' \
	-I$(srcdir)/include -I$(srcdir)/src -I$(srcdir)/util \
	$(FABRIC_CFLAGS) $(EXPAT_CFLAGS) $(HWLOC_CFLAGS) $(SMARTCOLS_CFLAGS) \
	$(JANSSON_CFLAGS) $(ZLIB_CFLAGS) $(LIBNL_CFLAGS) $(CMOCKA_CFLAGS)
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
EXTRA_DIST = autogen.sh debian docs nicaff.spec scripts \
	test/check-links test/conftest.py test/harness.py test/pytest.ini \
	test/captures test/expected test/guest test/nodes test/nodesim \
	test/stacks test/system

# They keep their places in the tree, so that their links work.
nobase_dist_doc_DATA = CONTRIBUTING.md COPYING NEWS.md README.md \
	docs/architecture.md docs/dgx-a100.svg docs/formats.md \
	docs/performance.md docs/recipes.md docs/rollout.md \
	test/guest/README.md test/nodesim/README.md test/stacks/README.md \
	man/fi_affinity.1 man/fi_nic_affinity_test.1 man/fi_verbs_affinity.7 \
	man/nicaff.3

installcheck-local:
	FI_PROVIDER_PATH="$(providerdir)" $(srcdir)/test/nodesim/score \
		$(srcdir)/test/nodes/nvidia-dgx-a100.json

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
