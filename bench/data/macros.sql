-- pick is a number from low to high that depends only on i and the salt. skewed is one from 1 to n - 1 that is more often small.
CREATE MACRO pick(i, salt, low, high) AS low + (hash(hash(i) // 2 + hash(salt) // 2) % (high - low + 1)::UBIGINT)::BIGINT;
CREATE MACRO skewed(i, salt, n) AS floor(pow(n, pick(i, salt, 0, 999999999) / 1e9))::BIGINT;
