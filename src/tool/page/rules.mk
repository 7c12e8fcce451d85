# The compiler's lists of dependencies leave out what the assembler includes.
$(BUILD)/obj/src/tool/page/assets.o: $(wildcard src/tool/page/web/*)

# Checks the page's scripts against their JSDoc types.
.PHONY: lint-scripts
lint-scripts:
	tsc --allowJs --checkJs --noEmit --strict --noUnusedLocals --noUnusedParameters \
		--target es2020 --lib es2020,dom,dom.iterable src/tool/page/web/*.js
