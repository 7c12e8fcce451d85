# The compiler's lists of dependencies leave out what the assembler includes.
$(BUILD)/obj/src/tool/view/page/html.o $(BUILD)/unit/obj/src/tool/view/page/html.o: $(wildcard src/tool/view/page/web/*)

# Checks the page's scripts against their JSDoc types.
.PHONY: lint-scripts
lint-scripts:
	tsc --allowJs --checkJs --noEmit --strict --noUnusedLocals --noUnusedParameters \
		--target es2020 --lib es2020,dom,dom.iterable src/tool/view/page/web/*.js
