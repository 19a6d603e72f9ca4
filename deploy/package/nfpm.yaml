# The .deb and the .rpm. `make package` stages their files in dist/root, and sets the variables.
name: daybook
version: ${PACKAGE_VERSION}
version_schema: none
release: "1"
arch: ${PACKAGE_ARCH}
section: database
maintainer: ${MAINTAINER}
description: Lands MySQL in exact daily partitions, and feeds Kafka and Elasticsearch live
umask: 0o022
contents:
  - {src: dist/root/usr/bin/daybook, dst: /usr/bin/daybook}
  - {src: dist/root/usr/lib/systemd/system/*, dst: /usr/lib/systemd/system/}
  - {src: dist/root/usr/lib/sysusers.d/daybook.conf, dst: /usr/lib/sysusers.d/daybook.conf}
  - {src: dist/root/usr/share/daybook, dst: /usr/share/daybook, type: tree}
  - {src: dist/root/usr/share/doc/daybook, dst: /usr/share/doc/daybook, type: tree}
  - {src: dist/root/usr/share/bash-completion/completions/daybook, dst: /usr/share/bash-completion/completions/daybook}
  - {src: dist/root/usr/share/fish/vendor_completions.d/daybook.fish, dst: /usr/share/fish/vendor_completions.d/daybook.fish}
  - {src: dist/root/usr/share/zsh/site-functions/_daybook, dst: /usr/share/zsh/vendor-completions/_daybook, packager: deb}
  - {src: dist/root/usr/share/zsh/site-functions/_daybook, dst: /usr/share/zsh/site-functions/_daybook, packager: rpm}
  - {src: deploy/example.yaml, dst: /etc/daybook/example.yaml, type: config|noreplace}
scripts:
  postinstall: deploy/package/postinstall
  preremove: deploy/package/preremove
  postremove: deploy/package/postremove
overrides:
  deb:
    depends: [passwd]
  rpm:
    depends: [/usr/sbin/useradd]
