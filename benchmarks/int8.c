/* Matrix products on bytes, for x86 with AVX-512 VNNI or, more slowly and coarsely, AVX2. */
#include <immintrin.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

#ifdef __AVX512VNNI__
enum { LANES = 16, TOP = 127, ROWS = 12 };
#define DOT(sum, u, s) _mm512_dpbusd_epi32((__m512i)(sum), (__m512i)(u), (__m512i)(s))
#else /* 7 bits, so that a pair of products fits in 16 */
enum { LANES = 8, TOP = 63, ROWS = 6 };
#define DOT(sum, u, s) ((sum) + (Ints)_mm256_madd_epi16( \
    _mm256_maddubs_epi16((__m256i)(u), (__m256i)(s)), _mm256_set1_epi16(1)))
#endif
enum { BLOCK = 64, COLUMNS = 2 * LANES };
typedef int32_t Ints __attribute__((vector_size(4 * LANES), aligned(4)));
typedef float Floats __attribute__((vector_size(4 * LANES), aligned(4)));

/* Round one row to -TOP..TOP, and give its scale. A Hadamard rotation of each block spreads the few
 * huge features, which would otherwise leave no precision for the rest. */
static float round_row(const float *row, int size, int8_t *out) {
    float turned[size], top = 1e-20f;
    int stride = size / BLOCK;
    for (int i = 0; i < size; i++) turned[i] = row[i];
    for (int span = stride; span < size; span *= 2)
        for (int start = 0; start < size; start += 2 * span)
            for (int i = start; i < start + span; i++) {
                float a = turned[i], b = turned[i + span];
                turned[i] = a + b, turned[i + span] = a - b;
            }
    for (int i = 0; i < size; i++) top = fmaxf(top, fabsf(turned[i]));
    for (int i = 0; i < size; i++) out[i] = (int)rintf(turned[i] * (TOP / top));
    return top / TOP / sqrtf(BLOCK);
}

/* Weights go in panels of COLUMNS outputs, four inputs at a time, shifted to be unsigned. */
void pack(const float *weight, int outputs, int size, uint8_t *packed, float *scales) {
    int8_t row[size];
    for (int n = 0; n < outputs; n++) {
        scales[n] = round_row(weight + (size_t)n * size, size, row);
        uint8_t *to = packed + (size_t)(n - n % COLUMNS) * size + n % COLUMNS * 4;
        for (int k = 0; k < size; k += 4)
            *(uint32_t *)(to + k * COLUMNS) = (*(uint32_t *)(row + k) ^ (TOP + 1) * 0x01010101u)
                                              & (2 * TOP + 1) * 0x01010101u;
    }
}

static inline __attribute__((always_inline)) void tile(
    const int rows, const int32_t *quads, const Ints *weights, const char *next, int size,
    Ints totals[ROWS][2]) {
    Ints sums[ROWS][2] = {0};
    for (int k = 0; k < size; k += 4, weights += 2, quads += ROWS, next += 4 * COLUMNS) {
        _mm_prefetch(next, _MM_HINT_T1), _mm_prefetch(next + 64, _MM_HINT_T1);
#pragma GCC unroll 12
        for (int m = 0; m < rows; m++) {
            Ints quad = (Ints){0} + quads[m], low = sums[m][0], high = sums[m][1];
            low = (Ints)DOT(low, weights[0], quad), high = (Ints)DOT(high, weights[1], quad);
            __asm__("" : "+v"(low), "+v"(high)); /* keeps them in registers */
            sums[m][0] = low, sums[m][1] = high;
        }
    }
#pragma GCC unroll 12
    for (int m = 0; m < rows; m++) totals[m][0] = sums[m][0], totals[m][1] = sums[m][1];
}

void multiply(const float *input, int count, int size, const char *packed, const float *scales,
              int outputs, float *result) {
    int32_t *quads = malloc((size_t)(count + ROWS) * size), shifts[count];
    float row_scales[count];
    int8_t row[size];
    for (int m = 0; m < count; m++) {
        row_scales[m] = round_row(input + (size_t)m * size, size, row);
        int32_t *to = quads + (size_t)(m - m % ROWS) * size / 4 + m % ROWS, sum = 0;
        for (int k = 0; k < size / 4; k++) to[k * ROWS] = ((int32_t *)row)[k];
        for (int k = 0; k < size; k++) sum += row[k];
        shifts[m] = sum * (TOP + 1);
    }
    size_t panel = COLUMNS * size;
    for (int n = 0; n < outputs; n += COLUMNS, packed += panel)
        for (int first = 0; first < count; first += ROWS) {
            Ints totals[ROWS][2];
            const int32_t *own = quads + (size_t)first * size / 4;
            const char *next = packed + (first + ROWS < count ? 2048 : panel);
            int rows = count - first < ROWS ? count - first : ROWS;
            if (rows <= ROWS / 2) tile(ROWS / 2, own, (const Ints *)packed, next, size, totals);
            else tile(ROWS, own, (const Ints *)packed, next, size, totals);
            for (int m = first; m < first + rows; m++)
                for (int half = 0; half < 2; half++)
                    ((Floats *)(result + (size_t)m * outputs + n))[half] =
                        __builtin_convertvector(totals[m - first][half] - shifts[m], Floats)
                        * ((const Floats *)(scales + n))[half] * row_scales[m];
        }
    free(quads);
}
