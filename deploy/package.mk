PREFIX ?= /usr/local
MAINTAINER ?= Daybook
NFPM ?= go run github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0

PACKAGE_ARCH = $(shell go env GOARCH)
# The last tag, then the commit's time so that later builds sort later, then the commit.
PACKAGE_VERSION ?= $(shell git describe --tags --exact-match 2>/dev/null | sed 's/^v//; s/-/~/g' | grep . || \
	echo "$$(git describe --tags --abbrev=0 2>/dev/null | sed 's/^v//; s/-/~/g' | grep . || echo 0.0.0)+$$( \
	TZ=UTC git log -1 --format=%cd.%h --date=format-local:%Y%m%d%H%M%S 2>/dev/null || echo unknown)")
INTO = $(DESTDIR)$(PREFIX)

.PHONY: install package

# It builds only what is missing, so that `make build && sudo make install` needs no Go under sudo.
install: $(if $(wildcard bin/daybook),,build)
	install -D -m 755 bin/daybook '$(INTO)/bin/daybook'
	install -D -m 644 deploy/systemd/daybook.sysusers '$(INTO)/lib/sysusers.d/daybook.conf'
	install -D -m 644 -t '$(INTO)/share/daybook' deploy/*.yaml deploy/monitoring/alerts.yml deploy/monitoring/dashboard.json
	install -D -m 644 -t '$(INTO)/share/doc/daybook/docs' docs/*.md
	install -m 644 README.md CHANGELOG.md '$(INTO)/share/doc/daybook'
	cd '$(INTO)' && install -d lib/systemd/system share/bash-completion/completions share/zsh/site-functions share/fish/vendor_completions.d
	umask 022 && for unit in daybook.service daybook@.service; do \
		sed 's|/usr/bin/daybook|$(PREFIX)/bin/daybook|' deploy/systemd/$$unit >'$(INTO)/lib/systemd/system/'$$unit || exit; done
	umask 022 && bin/daybook completion bash >'$(INTO)/share/bash-completion/completions/daybook'
	umask 022 && bin/daybook completion zsh >'$(INTO)/share/zsh/site-functions/_daybook'
	umask 022 && bin/daybook completion fish >'$(INTO)/share/fish/vendor_completions.d/daybook.fish'

package: build
	rm -rf dist
	$(MAKE) install DESTDIR=dist/root PREFIX=/usr
	for kind in deb rpm; do PACKAGE_VERSION='$(PACKAGE_VERSION)' PACKAGE_ARCH='$(PACKAGE_ARCH)' MAINTAINER='$(MAINTAINER)' \
		$(NFPM) package --config deploy/package/nfpm.yaml --packager $$kind --target dist || exit; done
	$(MAKE) install DESTDIR=dist/root PREFIX=/usr/local
	tar -czf 'dist/daybook_$(PACKAGE_VERSION)_linux_$(PACKAGE_ARCH).tar.gz' --owner=0 --group=0 -C dist/root/usr/local bin lib share
	rm -r dist/root
