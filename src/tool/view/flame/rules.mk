$(BUILD)/obj/src/tool/view/flame/svg.o $(BUILD)/unit/obj/src/tool/view/flame/svg.o: \
	src/tool/view/flame/flame.css src/tool/view/flame/flame.js
