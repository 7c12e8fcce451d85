// Works in functions whose names need demangling, and then escaping.
#include <cstdlib>

namespace shapes
{
template <typename T> struct Box {
    T value;
};

template <typename T> __attribute__((always_inline)) inline void churn(Box<T> &box, long steps)
{
    for (long step = 0; step < steps; step++) {
        box.value = box.value * 33 + 1;
        __asm__ volatile("" : "+r"(box.value));
    }
}

template <typename T> __attribute__((noinline)) void spin(Box<T> &box, long steps)
{
    churn(box, steps);
}
} // namespace shapes

int main(int, char **argv)
{
    shapes::Box<unsigned> narrow{};
    shapes::Box<unsigned long> wide{};
    shapes::spin(narrow, atol(argv[1]));
    shapes::spin(wide, atol(argv[1]));
    return narrow.value == wide.value;
}
