# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# make rpm fills in the version.
Name:           swroce
Version:        @VERSION@
Release:        1%{?dist}
Summary:        Software RoCEv2 device: libibverbs provider and admin tool
License:        GPL-2.0-only OR Linux-OpenIB
Source0:        %{name}-%{version}.tar.gz
ExclusiveArch:  x86_64 aarch64
BuildRequires:  gcc-c++ make pkgconfig(jansson) pkgconfig(libibverbs) pkgconfig(libnl-genl-3.0)
Recommends:     %{name}-dkms = %{version}-%{release}
Recommends:     iproute

%description
swroce carries RDMA over an ordinary network interface. This package has what
verbs programs need to use it, the swroce tool, and the units that add the
links of /etc/swroce/links.

%package dkms
Summary:        Software RoCEv2 device: kernel module source for DKMS
BuildArch:      noarch
Requires:       dkms

%description dkms
DKMS builds the swroce module for each kernel whose headers are installed, and
skips those that it cannot serve.

%prep
%autosetup

%build
%set_build_flags
%make_build provider tool

%install
make install-user install-dkms DESTDIR=%{buildroot} PREFIX=%{_prefix}
# Where the provider goes depends on the distribution's libibverbs.
find %{buildroot} -name 'libswroce*' -printf '/%%P\n' >provider.files

# For every kernel that has headers. Status 77 is one that dkms.conf rules out.
%post dkms
for headers in /lib/modules/*/build; do
    [ -e "$headers" ] || continue
    kernel=$(basename "${headers%%/build}")
    { dkms build --force -m %{name} -v %{version} -k "$kernel" &&
        dkms install --force -m %{name} -v %{version} -k "$kernel"; } || [ $? = 77 ] ||
        echo "swroce: the module was not built for $kernel" >&2
done

# On an upgrade this runs after the new %%post, and a new release may have the same version.
%preun dkms
if [ "$1" = 0 ] || [ "$(ls -d %{_usrsrc}/%{name}-* | wc -l)" -gt 1 ]; then
    dkms remove -m %{name} -v %{version} --all || :
fi

%files -f provider.files
%license LICENSE LICENSE.GPL-2.0 LICENSE.Linux-OpenIB
%doc Documentation/*.md
%dir %{_sysconfdir}/swroce
%config(noreplace) %{_sysconfdir}/swroce/links
%config %{_sysconfdir}/libibverbs.d/swroce.driver
%{_bindir}/swroce
%{_mandir}/man8/swroce.8*
%{_prefix}/lib/systemd/system/swroce.service
%{_prefix}/lib/systemd/system/multi-user.target.wants/swroce.service
%{_prefix}/lib/udev/rules.d/90-swroce.rules

%files dkms
%{_usrsrc}/%{name}-%{version}
