#include "sim/math/matrix.h"

// Divides by the largest of the four components (Shepperd, 1978).
tb_quat tb_quat_from_mat3(tb_mat3 m) {
    float trace = m.x.x + m.y.y + m.z.z;
    if (trace > 0) {
        return tb_quat_normalize((tb_quat){m.y.z - m.z.y, m.z.x - m.x.z, m.x.y - m.y.x, 1 + trace});
    }
    if (m.x.x >= m.y.y && m.x.x >= m.z.z) {
        return tb_quat_normalize((tb_quat){1 + 2 * m.x.x - trace, m.x.y + m.y.x, m.z.x + m.x.z, m.y.z - m.z.y});
    }
    if (m.y.y >= m.z.z) {
        return tb_quat_normalize((tb_quat){m.x.y + m.y.x, 1 + 2 * m.y.y - trace, m.y.z + m.z.y, m.z.x - m.x.z});
    }
    return tb_quat_normalize((tb_quat){m.z.x + m.x.z, m.y.z + m.z.y, 1 + 2 * m.z.z - trace, m.x.y - m.y.x});
}

static void turn_pair(double *p, double *q, double cosine, double sine) {
    double turned = cosine * *p - sine * *q;
    *q = sine * *p + cosine * *q;
    *p = turned;
}

// Jacobi's method: each turn in the plane of two axes clears the entry that couples them.
tb_vec3 tb_mat3_eigenvalues(tb_mat3 symmetric, tb_quat *axes) {
    tb_mat3 m = symmetric;
    double a[3][3] = {{m.x.x, m.x.y, m.x.z}, {m.x.y, m.y.y, m.y.z}, {m.x.z, m.y.z, m.z.z}};
    double v[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    for (int turn = 0; turn < 24; turn++) {
        int p = turn % 3;
        int q = (p + 1) % 3;
        if (fabs(a[p][q]) <= 1e-7 * sqrt(fabs(a[p][p] * a[q][q]))) {
            continue;
        }
        double cotangent = (a[q][q] - a[p][p]) / (2 * a[p][q]);
        double tangent = copysign(1, cotangent) / (fabs(cotangent) + sqrt(cotangent * cotangent + 1));
        double cosine = 1 / sqrt(tangent * tangent + 1);
        for (int i = 0; i < 3; i++) {
            turn_pair(&a[i][p], &a[i][q], cosine, tangent * cosine);
        }
        for (int i = 0; i < 3; i++) {
            turn_pair(&a[p][i], &a[q][i], cosine, tangent * cosine);
            turn_pair(&v[p][i], &v[q][i], cosine, tangent * cosine);
        }
    }
    *axes = tb_quat_from_mat3((tb_mat3){
        {(float)v[0][0], (float)v[0][1], (float)v[0][2]},
        {(float)v[1][0], (float)v[1][1], (float)v[1][2]},
        {(float)v[2][0], (float)v[2][1], (float)v[2][2]},
    });
    return (tb_vec3){(float)a[0][0], (float)a[1][1], (float)a[2][2]};
}
