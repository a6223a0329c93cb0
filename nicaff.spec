Name:           nicaff
Version:        0.3.0
Release:        1%{?dist}
Summary:        libfabric plugin that lists the nearest RDMA NIC first
License:        BSD-2-Clause
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  gcc
BuildRequires:  make
BuildRequires:  pkgconfig(expat)
BuildRequires:  pkgconfig(hwloc) >= 2.1
BuildRequires:  pkgconfig(jansson) >= 2.11
BuildRequires:  pkgconfig(libfabric) >= 1.17
BuildRequires:  pkgconfig(libnl-3.0)
BuildRequires:  pkgconfig(smartcols) >= 2.30
BuildRequires:  pkgconfig(zlib)
Requires:       libfabric >= 1.17

%description
nicaff wraps libfabric's verbs, efa and cxi. It puts the NIC nearest to a
GPU or a process first in fi_getinfo(), and reports each NIC's true speed.
The package has the site file, the documentation and the examples too.

%package utils
Summary:        Command that shows and checks which NIC each GPU gets
Recommends:     %{name}%{?_isa} = %{version}-%{release}
Recommends:     libfabric >= 1.17

%description utils
fi_affinity shows, explains and checks the choice, and pins NCCL, UCX and
NVSHMEM to it.

%package fabtests
Summary:        Test of the nicaff plugin on a node's own NICs
Requires:       %{name}%{?_isa} = %{version}-%{release}
Requires:       %{name}-libs%{?_isa} = %{version}-%{release}
Conflicts:      %{name}-utils < 0.3
Conflicts:      fabtests

%description fabtests
fi_nic_affinity_test holds the plugin's lists against stock libfabric's.
libfabric's fabtests has a program of the same name, so the two packages
cannot be installed together.

%package libs
Summary:        Library that ranks RDMA NICs and chooses rails

%description libs
libnicaff is for programs that choose NICs themselves.

%package devel
Summary:        Development files for libnicaff
Requires:       %{name}-libs%{?_isa} = %{version}-%{release}
Requires:       pkgconfig(libfabric)

%description devel
The header and the manual page for libnicaff.

%prep
%setup -q

%build
%configure --docdir=%{_docdir}/%{name}
%make_build

%install
%make_install
find %{buildroot} -name '*.la' -delete

%files
%license COPYING
%config(noreplace) %{_sysconfdir}/nicaff.conf
%{_docdir}/%{name}
%dir %{_libdir}/libfabric
%{_libdir}/libfabric/lib*-affinity-fi.so
%{_mandir}/man7/*

%files utils
%license COPYING
%{_bindir}/fi_affinity
%{_datadir}/bash-completion/completions/fi_affinity
%{_mandir}/man1/fi_affinity*

%files fabtests
%{_bindir}/fi_nic_affinity_test
%{_mandir}/man1/fi_nic_affinity_test.1*

%files libs
%license COPYING
%{_libdir}/libnicaff.so.*

%files devel
%{_includedir}/nicaff.h
%{_libdir}/libnicaff.so
%{_libdir}/pkgconfig/nicaff.pc
%{_mandir}/man3/*
