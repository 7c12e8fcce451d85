$(BUILD)/obj/src/tool/flame/svg.o $(BUILD)/unit/obj/src/tool/flame/svg.o: \
	src/tool/flame/flame.css src/tool/flame/flame.js
