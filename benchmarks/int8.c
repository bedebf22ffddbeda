/* Matrix products on bytes for AVX2, where PyTorch's widen every product and so take longer.
 *
 * Both sides are rounded to 7 bits, so that sums of RUN products fit in 16.
 */
#include <immintrin.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

enum { BLOCK = 64, RUN = 64, ROWS = 5, COLUMNS = 32 };

/* Round one row to -63..63, and give its scale. A Hadamard rotation of each block spreads the few
 * huge features, and interleaving the blocks keeps them from meeting in one run. */
static float round_row(const float *row, int size, int8_t *out) {
    float turned[size], top = 1e-20f;
    int blocks = size / BLOCK;
    for (int b = 0; b < blocks; b++)
        for (int i = 0; i < BLOCK; i++) turned[i * blocks + b] = row[b * BLOCK + i];
    for (int span = blocks; span < size; span *= 2)
        for (int start = 0; start < size; start += 2 * span)
            for (int i = start; i < start + span; i++) {
                float a = turned[i], b = turned[i + span];
                turned[i] = a + b, turned[i + span] = a - b;
            }
    for (int i = 0; i < size; i++) top = fmaxf(top, fabsf(turned[i]));
    for (int i = 0; i < size; i++) out[i] = (int)rintf(turned[i] * (63 / top));
    return top / 63 / sqrtf(BLOCK);
}

/* Each run of a panel starts with what cancels the offset that makes the other side unsigned. */
void pack(const float *weight, int outputs, int size, int8_t *packed, float *scales) {
    int8_t row[size];
    for (int n = 0; n < outputs; n++) {
        scales[n] = round_row(weight + (size_t)n * size, size, row);
        int lane = n % COLUMNS / 16 * 16 + n % 8 * 2 + n % 16 / 8;
        int8_t *to = packed + (size_t)(n / COLUMNS) * COLUMNS * (size + size / RUN * 2) + 2 * lane;
        for (int k = 0; k < size; k += RUN, to += COLUMNS * (RUN + 2)) {
            int sum = 0;
            for (int i = 0; i < RUN; i++)
                sum += to[(i / 2 + 1) * 2 * COLUMNS + i % 2] = row[k + i];
            *(uint16_t *)to = -64 * sum;
        }
    }
}

static inline __attribute__((always_inline)) void tile(
    const int rows, const int32_t *pairs, const __m256i *weights, const char *next, int size,
    __m256i totals[ROWS][4]) {
    for (int k = 0; k < size; k += RUN) {
        __m256i sums[ROWS][2];
        for (int m = 0; m < rows; m++) sums[m][0] = weights[0], sums[m][1] = weights[1];
        weights += 2;
#pragma GCC unroll 2
        for (int i = 0; i < RUN / 2; i++, weights += 2, pairs += ROWS, next += 64) {
            _mm_prefetch(next, _MM_HINT_T1);
            __m256i low = weights[0], high = weights[1];
            for (int m = 0; m < rows; m++) {
                __m256i pair = _mm256_set1_epi32(pairs[m]);
                sums[m][0] = _mm256_add_epi16(sums[m][0], _mm256_maddubs_epi16(pair, low));
                sums[m][1] = _mm256_add_epi16(sums[m][1], _mm256_maddubs_epi16(pair, high));
                __asm__("" : "+x"(sums[m][0]), "+x"(sums[m][1])); /* keeps them in registers */
            }
        }
        for (int m = 0; m < rows; m++)
            for (int half = 0; half < 2; half++) {
                __m256i sum = sums[m][half], *total = totals[m] + 2 * half;
                total[0] = _mm256_add_epi32(total[0], _mm256_madd_epi16(sum, _mm256_set1_epi32(1)));
                total[1] = _mm256_add_epi32(total[1], _mm256_srai_epi32(sum, 16));
            }
    }
}

void multiply(const float *input, int count, int size, const int8_t *packed, const float *scales,
              int outputs, float *result) {
    int32_t *pairs = malloc((size_t)(count + ROWS) * size * 2);
    float row_scales[count];
    int8_t row[size];
    for (int m = 0; m < count; m++) {
        row_scales[m] = round_row(input + (size_t)m * size, size, row);
        int32_t *to = pairs + (size_t)(m - m % ROWS) * size / 2 + m % ROWS;
        for (int k = 0; k < size / 2; k++)
            to[k * ROWS] = (row[2 * k] + 64 + (row[2 * k + 1] + 64) * 256) * 0x10001;
    }
    size_t panel = COLUMNS * (size + size / RUN * 2);
    for (int n = 0; n < outputs; n += COLUMNS, packed += panel)
        for (int first = 0; first < count; first += ROWS) {
            __m256i totals[ROWS][4] = {0};
            const int32_t *own = pairs + (size_t)first * size / 2;
            const char *next = (const char *)packed + (first + ROWS < count ? 1024 : panel);
            int rows = count - first < ROWS ? count - first : ROWS;
            if (rows <= 2) tile(2, own, (const __m256i *)packed, next, size, totals);
            else tile(ROWS, own, (const __m256i *)packed, next, size, totals);
            for (int m = 0; m < rows; m++)
                for (int part = 0; part < 4; part++) {
                    __m256 scale = _mm256_loadu_ps(scales + n + 8 * part) * row_scales[first + m];
                    _mm256_storeu_ps(result + (size_t)(first + m) * outputs + n + 8 * part,
                                     _mm256_cvtepi32_ps(totals[m][part]) * scale);
                }
        }
    free(pairs);
}
