CONSOLE_DIST := reference/internal/server/console/dist
WEB_ESBUILD := cd reference/web && node_modules/.bin/esbuild --bundle --format=esm --log-level=warning

BUILD_DEPS += console

.PHONY: console
console: reference/web/node_modules/.package-lock.json ## bundle the web console, which bothy-server embeds
	$(WEB_ESBUILD) console/main.tsx console/index.html console/icon.svg --loader:.html=copy --loader:.svg=copy \
		--metafile=dist/console-inputs.json --minify --target=es2022 --outdir=$(CURDIR)/$(CONSOLE_DIST)
	$(WEB_ESBUILD) console/test/driver.ts --platform=node --packages=external --outfile=dist/console-driver.js
