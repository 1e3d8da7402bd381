// Preloaded, it makes this machine seem another. LANDLOCK is the version that the kernel reports, and NO_MOUNTS
// refuses every mount, as a container does.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

long syscall(long number, ...) {
  long args[6];
  va_list list;
  va_start(list, number);
  for (int index = 0; index < 6; index++) args[index] = va_arg(list, long);
  va_end(list);
  long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
  long result = real(number, args[0], args[1], args[2], args[3], args[4], args[5]);
  return number == SYS_landlock_create_ruleset && (int)args[2] == 1 && result > LANDLOCK ? LANDLOCK : result;
}

// The runner is linked statically, so only a filter reaches it.
static void refuse(int number, int error) {
  struct sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ, number, 0, 1),
      BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | error),
      BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog filter = {4, steps};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter)) abort();
}

__attribute__((constructor)) static void start(void) {
  if (LANDLOCK == 0) refuse(SYS_landlock_create_ruleset, ENOSYS);
  if (NO_MOUNTS) refuse(SYS_mount, EPERM);
}
