Name:           nicaff
Version:        0.2.0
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
BuildRequires:  pkgconfig(smartcols) >= 2.30
Requires:       libfabric >= 1.17

%description
nicaff wraps libfabric's verbs, efa and cxi. It puts the NIC nearest to a
GPU or a process first in fi_getinfo(), and reports each NIC's true speed.

%package utils
Summary:        Commands that show and check which NIC each GPU gets
Requires:       %{name}%{?_isa} = %{version}-%{release}

%description utils
fi_affinity shows, explains and checks the choice, and pins NCCL, UCX and
NVSHMEM to it. fi_nic_affinity_test checks the plugin.

%package libs
Summary:        Library that ranks RDMA NICs and chooses rails

%description libs
libnicaff is for programs that choose NICs themselves.

%package devel
Summary:        Development files for libnicaff
Requires:       %{name}-libs%{?_isa} = %{version}-%{release}

%description devel
The header, the manual page and an example for libnicaff.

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
%dir %{_docdir}/%{name}
%{_docdir}/%{name}/README.md
%{_docdir}/%{name}/recipes.md
%dir %{_libdir}/libfabric
%{_libdir}/libfabric/lib*-affinity-fi.so
%{_mandir}/man7/*

%files utils
%{_bindir}/*
%{_docdir}/%{name}/formats.md
%{_datadir}/bash-completion/completions/fi_affinity
%{_mandir}/man1/*

%files libs
%license COPYING
%{_libdir}/libnicaff.so.*

%files devel
%{_docdir}/%{name}/examples
%{_includedir}/nicaff.h
%{_libdir}/libnicaff.so
%{_libdir}/pkgconfig/nicaff.pc
%{_mandir}/man3/*
