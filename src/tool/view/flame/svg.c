/* svg.c: the graph is complete without its script, which only adds zoom and search.
 * It grows downwards, so that a few deep stacks cannot push the wide frames off the screen. */
#include <inttypes.h>
#include <stdlib.h>

#include "sys/text.h"
#include "tool/base/embed.h"
#include "tool/base/figure.h"
#include "tool/view/flame/paint.h"

EMBED(flame_style, FILE_BYTES("view/flame/flame.css"));
EMBED(flame_script, FILE_BYTES("view/flame/flame.js"));

enum {
    ROW_HEIGHT = 18,
    TOP_MARGIN = 72,
    BOTTOM_MARGIN = 12,
    MOST_FRAMES = 20000, /* browsers slow down beyond */
};

/* A narrower frame has no room for a label at 1200 pixels. The script measures the real width. */
#define LABELLED_SHARE 0.02

struct canvas {
    const struct profile *profile;
    struct paint paint;
    uint64_t least_weight;
    int rows;
    FILE *out;
};

static void put_escaped(const char *text, FILE *out)
{
    char *printable = printable_copy(text);
    for (const char *at = printable; *at; at++) {
        if (strchr("<>&\"'", *at)) {
            fprintf(out, "&#%d;", *at);
        } else if (after_prefix(at, "\xef\xbf\xbe") || after_prefix(at, "\xef\xbf\xbf")) {
            fputs("&#xfffd;", out); /* XML forbids these two */
            at += 2;
        } else {
            putc(*at, out);
        }
    }
    free(printable);
}

/* Returns how many frames are wide enough to be drawn. */
static size_t measure(struct canvas *canvas, const struct node *node, int row)
{
    if (node->weight < canvas->least_weight)
        return 0;
    size_t count = 1;
    canvas->rows = MAX_OF(canvas->rows, row + 1);
    for (const struct node *child = node->first_child; child; child = child->next_sibling)
        count += measure(canvas, child, row + 1);
    return count;
}

static const struct frame *frame_of(const struct node *node)
{
    static const struct frame all = {.kind = FRAME_THREADS, .name = "all", .module = ""};
    return node->frame ? node->frame : &all;
}

/* The hue tells the kind of code, and the shade only tells neighbours apart. */
static void put_colour(const struct node *node, const void *profile __attribute__((unused)),
                       FILE *out)
{
    const struct frame *frame = frame_of(node);
    static const struct {
        unsigned hue, hue_range, saturation;
    } kinds[] = {[FRAME_THREADS] = {208, 8, 55}, [FRAME_NATIVE] = {8, 42, 88},
                 [FRAME_KERNEL] = {265, 25, 60}, [FRAME_JIT] = {95, 45, 52},
                 [FRAME_LINE] = {175, 15, 45},   [FRAME_MISSING] = {0, 1, 0},
                 [FRAME_WAIT] = {318, 14, 55}};
    unsigned by_name = (unsigned)hash_bytes(frame->name, strlen(frame->name));
    fprintf(out, "hsl(%u,%u%%,%u%%)",
            kinds[frame->kind].hue + by_name % kinds[frame->kind].hue_range,
            kinds[frame->kind].saturation, 66 + (by_name >> 16) % 10);
}

static void put_figures(const struct node *node, const void *context, FILE *out)
{
    const struct profile *profile = context;
    fprintf(out, "%.2f%%, %s", 100 * (double)node->weight / (double)profile->tree.root.weight,
            figure_counted(node->samples, "sample", "samples").text);
    if (profile->is_clock)
        fprintf(out, ", %s", figure_time((double)node->weight).text);
}

/* Each frame is an <svg> of its own, which clips its label. */
static void put_frame(const struct canvas *canvas, const struct node *node, uint64_t start, int row)
{
    const struct frame *frame = frame_of(node);
    FILE *out = canvas->out;
    double total = (double)canvas->profile->tree.root.weight, share = (double)node->weight / total;
    fprintf(out,
            "<svg x=\"%.4f%%\" y=\"%d\" width=\"%.4f%%\" height=\"%d\" data-at=\"%d %" PRIu64
            " %" PRIu64 "\"%s><title>",
            100 * (double)start / total, row * ROW_HEIGHT, 100 * share, ROW_HEIGHT - 1, row, start,
            node->weight, share < LABELLED_SHARE ? " class=\"narrow\"" : "");
    put_escaped(frame->name, out);
    fputc('\n', out);
    canvas->paint.put_figures(node, canvas->paint.context, out);
    if (*frame->module || frame->kind == FRAME_KERNEL) {
        fputs(", in ", out);
        put_escaped(*frame->module ? frame->module : "the kernel", out);
    }
    fputs("</title><rect width=\"100%\" height=\"100%\" fill=\"", out);
    canvas->paint.put_colour(node, canvas->paint.context, out);
    fputs("\"/><text x=\"4\" y=\"13\">", out);
    put_escaped(frame->name, out);
    fputs("</text></svg>\n", out);
}

static void put_frames(const struct canvas *canvas, const struct node *node, uint64_t start,
                       int row)
{
    if (node->weight < canvas->least_weight)
        return;
    put_frame(canvas, node, start, row);
    const struct node **children = node_children(node, row < 2);
    for (const struct node **child = children; *child; child++) {
        put_frames(canvas, *child, start, row + 1);
        start += (*child)->weight;
    }
    free(children);
}

static void put_heading(const struct canvas *canvas, const char *title)
{
    const struct node *root = &canvas->profile->tree.root;
    FILE *out = canvas->out;
    if (!title)
        title = root->first_child->next_sibling ? "Flame graph" : root->first_child->frame->name;
    fputs("<svg x=\"1%\" width=\"74%\"><text class=\"heading\" y=\"24\">", out);
    put_escaped(title, out);
    fputs("</text><text class=\"remark\" y=\"44\">", out);
    put_escaped(canvas->paint.remark, out);
    if (canvas->least_weight > 1)
        fprintf(out, "; frames under %.2g%% are left out",
                100 * (double)canvas->least_weight / (double)root->weight);
    fputs("</text></svg>\n"
          "<foreignObject x=\"76%\" y=\"6\" width=\"23%\" height=\"28\">"
          "<input xmlns=\"http://www.w3.org/1999/xhtml\" type=\"search\" aria-label=\"Search\" "
          "placeholder=\"Search: text, or /pattern/\"/></foreignObject>\n"
          "<text class=\"remark matched\" x=\"99%\" y=\"48\" text-anchor=\"end\"></text>\n"
          "<text class=\"remark detail\" x=\"1%\" y=\"63\"></text>\n",
          out);
}

void draw_painted(const struct profile *profile, const char *title, struct paint paint, FILE *out)
{
    const struct node *root = &profile->tree.root;
    struct canvas canvas = {profile, paint, 1, 0, out};
    while (measure(&canvas, root, 0) > MOST_FRAMES) {
        canvas.least_weight = MAX_OF(canvas.least_weight * 3 / 2 + 1, root->weight / 100000);
        canvas.rows = 0;
    }
    int height = TOP_MARGIN + canvas.rows * ROW_HEIGHT + BOTTOM_MARGIN;
    fprintf(out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"flame\" width=\"100%%\" "
            "height=\"%d\">\n<style>\n%s</style>\n"
            "<rect class=\"paper\" width=\"100%%\" height=\"100%%\"/>\n",
            height, flame_style);
    put_heading(&canvas, title);
    fprintf(out, "<svg class=\"frames\" x=\"1%%\" y=\"%d\" width=\"98%%\">\n", TOP_MARGIN);
    put_frames(&canvas, root, 0, 0);
    fprintf(out, "</svg>\n<script><![CDATA[\n%s]]></script>\n</svg>\n", flame_script);
}

void draw_svg(const struct profile *profile, const char *title, FILE *out)
{
    char *summary = profile_summary(profile);
    draw_painted(profile, title, (struct paint){summary, put_colour, put_figures, profile}, out);
    free(summary);
}
