#include "tool/metrics/definitions.h"

#include <stdlib.h>
#include <string.h>

#include "events/event.h"
#include "tool/base/message.h"

static const char *copy_of(const char *text)
{
    return text ? must_format("%s", text) : NULL;
}

struct definition *definitions_add(struct definitions *definitions, struct definition definition)
{
    if (definitions->count == DEFINITIONS_MAX) {
        complain("the limit is %d metrics, with those that they name", DEFINITIONS_MAX);
        return NULL;
    }
    struct definition *copy = must_alloc(1, sizeof *copy);
    *copy = definition;
    copy->formula.name = copy_of(definition.formula.name);
    copy->formula.text = copy_of(definition.formula.text);
    copy->unit = copy_of(definition.unit);
    copy->help = copy_of(definition.help);
    APPEND_TO(definitions->list, definitions->count) = copy;
    return copy;
}

struct definition *definitions_find(const struct definitions *definitions, const char *name)
{
    for (size_t index = 0; index < definitions->count; index++)
        if (strcasecmp(definitions->list[index]->formula.name, name) == 0)
            return definitions->list[index];
    return NULL;
}

bool definitions_add_typed(struct definitions *definitions, const char *typed)
{
    struct span bare = formula_bare_name(typed + strspn(typed, " \t"));
    const char *equals = span_end(bare) + strspn(span_end(bare), " \t");
    if (!bare.length || bare.length >= EVENT_NAME_SIZE || *equals != '=') {
        complain("--metric, at position %zu of '%.60s': expected NAME = FORMULA, where the name is "
                 "one word of up to %d letters, digits, _ and -",
                 (size_t)(equals - typed) + 1, typed, EVENT_NAME_SIZE - 1);
        return false;
    }
    char *name = must_format("%.*s", SPAN_ARGUMENTS(bare));
    const char *formula = equals + 1 + strspn(equals + 1, " \t");
    struct definition definition = {.formula = {name, typed, (size_t)(formula - typed)},
                                    .help = formula,
                                    .scale = 1,
                                    .is_shown = true};
    bool is_new = !definitions_find(definitions, name);
    if (!is_new)
        complain("--metric: %s has two formulas", name);
    bool fine = is_new && definitions_add(definitions, definition);
    free(name);
    return fine;
}

static const struct formula_text *text_named(const char *name, const void *definitions)
{
    const struct definition *definition = definitions_find(definitions, name);
    return definition ? &definition->formula : NULL;
}

bool definition_parse(const struct definition *definition, const struct definitions *definitions,
                      struct formula *formula)
{
    return formula_parse(formula, &definition->formula, text_named, definitions);
}

json_t *definitions_as_json(const struct definitions *definitions)
{
    json_t *array = json_array();
    for (size_t index = 0; index < definitions->count; index++) {
        const struct definition *one = definitions->list[index];
        json_array_append_new(
            array, json_pack("{so so sf so so sb sb}", "name", json_text(one->formula.name),
                             "formula", json_text(one->formula.text + one->formula.start), "scale",
                             one->scale, "unit", json_text(one->unit), "help", json_text(one->help),
                             "share", one->is_share, "shown", one->is_shown));
    }
    return array;
}

void definitions_load(struct definitions *definitions, json_t *array)
{
    size_t index;
    json_t *object;
    json_array_foreach(array, index, object) {
        struct definition one = {.unit = json_string_value(json_object_get(object, "unit")),
                                 .help = json_string_value(json_object_get(object, "help")),
                                 .is_share = json_is_true(json_object_get(object, "share")),
                                 .is_shown = json_is_true(json_object_get(object, "shown")),
                                 .is_saved = true};
        bool is_whole = json_unpack(object, "{ss ss sF}", "name", &one.formula.name, "formula",
                                    &one.formula.text, "scale", &one.scale) == 0;
        if (is_whole && !definitions_find(definitions, one.formula.name) &&
            !definitions_add(definitions, one))
            return;
    }
}

void definitions_release(struct definitions *definitions)
{
    for (size_t index = 0; index < definitions->count; index++) {
        struct definition *definition = definitions->list[index];
        free((char *)definition->formula.name);
        free((char *)definition->formula.text);
        free((char *)definition->unit);
        free((char *)definition->help);
        free(definition);
    }
    free(definitions->list);
}
