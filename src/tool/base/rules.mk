TOOL_LIBS += -lcsv -ljansson
