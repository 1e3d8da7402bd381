/* The few symbols of Microsoft's C runtime that Rust's standard library needs. For tests under Wine only. */
#define IN(name) __attribute__((section(name), used))

IN(".tls") char tls_start;
IN(".tls$ZZZ") char tls_end;
IN(".CRT$XLA") void *tls_callbacks_start;
IN(".CRT$XLZ") void *tls_callbacks_end;
IN(".CRT$XCA") void (*constructors_start)(void);
IN(".CRT$XCZ") void (*constructors_end)(void);
int _fltused, _tls_index;
void *type_info_vtable[2];

const struct {
  void *start, *end, *index, *callbacks;
  int zero_fill, characteristics;
} _tls_used = {&tls_start, &tls_end, &_tls_index, &tls_callbacks_start + 1};

/* An addon registers its functions in constructors. */
int _DllMainCRTStartup(void *module, unsigned reason) {
  enum { PROCESS_ATTACH = 1 };
  void (**volatile each)(void) = &constructors_start;
  for (; reason == PROCESS_ATTACH && each < &constructors_end; each++)
    if (*each) (*each)();
  return 1;
}

__asm__(".globl __chkstk\n__chkstk: jmp ___chkstk_ms");
