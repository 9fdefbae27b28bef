#include "io/colour_matrix.h"

#include <math.h>
#include <string.h>

imf_matrix imf_matrix_from(int rows, int columns, const void *values, int stride) {
    imf_matrix m = {rows, columns};
    for (int i = 0; i < rows; i++)
        memcpy(m.at[i], (const double *)values + i * stride, columns * sizeof(double));
    return m;
}

void imf_matrix_store(imf_matrix m, void *values, int stride) {
    for (int i = 0; i < m.rows; i++)
        memcpy((double *)values + i * stride, m.at[i], m.columns * sizeof(double));
}

imf_matrix imf_matrix_identity(int size) {
    return imf_matrix_diagonal((imf_matrix){size, 1, {{1}, {1}, {1}, {1}}});
}

imf_matrix imf_matrix_diagonal(imf_matrix vector) {
    imf_matrix m = {vector.rows, vector.rows};
    for (int i = 0; i < m.rows; i++)
        m.at[i][i] = vector.at[i][0];
    return m;
}

imf_matrix imf_matrix_product(imf_matrix a, imf_matrix b) {
    imf_matrix m = {a.rows, b.columns};
    for (int i = 0; i < m.rows; i++)
        for (int j = 0; j < m.columns; j++)
            for (int k = 0; k < a.columns; k++)
                m.at[i][j] += a.at[i][k] * b.at[k][j];
    return m;
}

imf_matrix imf_matrix_blend(imf_matrix a, imf_matrix b, double weight) {
    for (int i = 0; i < a.rows; i++)
        for (int j = 0; j < a.columns; j++)
            a.at[i][j] = weight * a.at[i][j] + (1 - weight) * b.at[i][j];
    return a;
}

static imf_matrix transposed(imf_matrix m) {
    imf_matrix t = {m.columns, m.rows};
    for (int i = 0; i < m.rows; i++)
        for (int j = 0; j < m.columns; j++)
            t.at[j][i] = m.at[i][j];
    return t;
}

/* Gauss-Jordan elimination without pivoting, which a positive definite matrix does not need. */
static imf_matrix definite_inverse(imf_matrix m) {
    const imf_matrix original = m;
    imf_matrix inverse = imf_matrix_identity(m.rows);
    for (int k = 0; k < m.rows; k++) {
        const double scale = m.at[k][k] > 1e-10 * original.at[k][k] ? 1 / m.at[k][k] : NAN;
        for (int j = 0; j < m.rows; j++) {
            m.at[k][j] *= scale;
            inverse.at[k][j] *= scale;
        }
        for (int i = 0; i < m.rows; i++) {
            const double factor = i == k ? 0 : m.at[i][k];
            for (int j = 0; j < m.rows; j++) {
                m.at[i][j] -= factor * m.at[k][j];
                inverse.at[i][j] -= factor * inverse.at[k][j];
            }
        }
    }
    return inverse;
}

imf_matrix imf_matrix_inverse(imf_matrix m) {
    const imf_matrix t = transposed(m);
    return m.rows >= m.columns ? imf_matrix_product(definite_inverse(imf_matrix_product(t, m)), t)
                               : imf_matrix_product(t, definite_inverse(imf_matrix_product(m, t)));
}

imf_matrix imf_matrix_unit_rows(imf_matrix m) {
    for (int i = 0; i < m.rows; i++) {
        double sum = 0;
        for (int j = 0; j < m.columns; j++)
            sum += m.at[i][j];
        for (int j = 0; j < m.columns; j++)
            m.at[i][j] = sum > 0 ? m.at[i][j] / sum : NAN;
    }
    return m;
}

bool imf_matrix_is_finite(imf_matrix m) {
    for (int i = 0; i < m.rows; i++)
        for (int j = 0; j < m.columns; j++)
            if (!isfinite(m.at[i][j]))
                return false;
    return true;
}

imf_matrix imf_xyz_of(const double xy[2]) {
    return (imf_matrix){3, 1, {{xy[0] / xy[1]}, {1}, {(1 - xy[0] - xy[1]) / xy[1]}}};
}

imf_matrix imf_xyz_d50(void) {
    return imf_xyz_of(imf_colour_definition_of(IMF_SPACE_PROPHOTO)->white);
}

imf_matrix imf_xyz_d65(void) {
    return imf_xyz_of(imf_colour_definition_of(IMF_SPACE_SRGB)->white);
}

imf_matrix imf_adaptation(imf_matrix from_white, imf_matrix to_white) {
    static const imf_matrix to_cones = {
        3, 3, {{0.8951, 0.2664, -0.1614}, {-0.7502, 1.7135, 0.0367}, {0.0389, -0.0685, 1.0296}}};
    const imf_matrix from = imf_matrix_product(to_cones, from_white);
    imf_matrix gains = imf_matrix_product(to_cones, to_white);
    for (int i = 0; i < 3; i++)
        gains.at[i][0] /= from.at[i][0];
    return imf_matrix_product(imf_matrix_inverse(to_cones),
                              imf_matrix_product(imf_matrix_diagonal(gains), to_cones));
}

imf_matrix imf_space_to_xyz(imf_colour_space space) {
    const imf_colour_definition *definition = imf_colour_definition_of(space);
    imf_matrix primaries = {3, 3};
    for (int j = 0; j < 3; j++)
        for (int i = 0; i < 3; i++)
            primaries.at[i][j] = imf_xyz_of(definition->primaries[j]).at[i][0];
    const imf_matrix amounts =
        imf_matrix_product(imf_matrix_inverse(primaries), imf_xyz_of(definition->white));
    return imf_matrix_product(primaries, imf_matrix_diagonal(amounts));
}

imf_matrix imf_space_to_xyz_d50(imf_colour_space space) {
    const imf_matrix white = imf_xyz_of(imf_colour_definition_of(space)->white);
    return imf_matrix_product(imf_adaptation(white, imf_xyz_d50()), imf_space_to_xyz(space));
}
