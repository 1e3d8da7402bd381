/* bcryptprimitives.dll, which Rust's standard library loads and Wine 8 lacks. */
char SystemFunction036(void *, long);

int ProcessPrng(void *bytes, long long length) { return SystemFunction036(bytes, length); }
