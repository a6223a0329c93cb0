AC_PREREQ([2.69])
AC_INIT([nicaff], [0.3.0])
AC_CONFIG_SRCDIR([include/nicaff.h])
AC_CONFIG_AUX_DIR([config])
AC_CONFIG_MACRO_DIR([config])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.13 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_LN_S
AM_PROG_AR
LT_INIT([disable-static])
AM_CONDITIONAL([BUILD_STATIC], [test "$enable_static" = yes])
AC_CHECK_TOOL([OBJCOPY], [objcopy], [objcopy])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"],
      [AC_MSG_ERROR([pkg-config is missing: install pkg-config (Debian) or pkgconf (RPM)])])
AC_SEARCH_LIBS([pthread_atfork], [pthread])
AC_SEARCH_LIBS([dlopen], [dl])

dnl NICAFF_NEED(VARIABLE, MODULE, DEBIAN PACKAGE, RPM PACKAGE, [WAY OUT])
dnl Gathers what is missing, so that one run names all of it.
missing=
AC_DEFUN([NICAFF_NEED],
	 [PKG_CHECK_MODULES([$1], [$2], [], [missing="$missing
  $2: install $3 (Debian) or $4 (RPM)m4_ifval([$5], [, or give $5])"])])

NICAFF_NEED([FABRIC], [libfabric >= 1.17], [libfabric-dev], [libfabric-devel])
NICAFF_NEED([LIBNL], [libnl-3.0], [libnl-3-dev], [libnl3-devel])
NICAFF_NEED([EXPAT], [expat], [libexpat1-dev], [expat-devel])

AC_ARG_WITH([hwloc],
	    [AS_HELP_STRING([--without-hwloc], [read the PCI tree from sysfs alone])],
	    [], [with_hwloc=yes])
have_hwloc=0
AS_IF([test "$with_hwloc" != no],
      [have_hwloc=1
       NICAFF_NEED([HWLOC], [hwloc >= 2.1], [libhwloc-dev], [hwloc-devel],
		   [--without-hwloc])])
AC_DEFINE_UNQUOTED([HAVE_HWLOC], [$have_hwloc], [Whether hwloc's header is there; its library is opened at run time.])

AC_ARG_ENABLE([command],
	      [AS_HELP_STRING([--disable-command], [leave out fi_affinity])],
	      [], [enable_command=yes])
AS_IF([test "$enable_command" != no],
      [NICAFF_NEED([SMARTCOLS], [smartcols >= 2.30], [libsmartcols-dev],
		   [libsmartcols-devel], [--disable-command])
       NICAFF_NEED([JANSSON], [jansson >= 2.11], [libjansson-dev],
		   [jansson-devel], [--disable-command])
       NICAFF_NEED([ZLIB], [zlib], [zlib1g-dev], [zlib-devel], [--disable-command])])
AM_CONDITIONAL([BUILD_COMMAND], [test "$enable_command" != no])

AS_IF([test -n "$missing"], [AC_MSG_ERROR([these are missing:$missing])])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes],
		  [AC_MSG_WARN([make check needs cmocka: install libcmocka-dev (Debian) or libcmocka-devel (RPM)])])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

AC_ARG_ENABLE([werror],
	      [AS_HELP_STRING([--enable-werror], [make warnings errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_ARG_WITH([providerdir],
	    [AS_HELP_STRING([--with-providerdir=DIR],
			    [where the plugin goes @<:@LIBDIR/libfabric@:>@])],
	    [], [with_providerdir='${libdir}/libfabric'])
AC_SUBST([providerdir], [$with_providerdir])

dnl A program must find the library in a prefix that the loader does not search.
AS_IF([test "${prefix%/}" != /usr], [AC_SUBST([PC_RPATH], ['-Wl,-rpath,${libdir}'])])

AC_CONFIG_FILES([Makefile nicaff.pc])
AC_OUTPUT
