/* A tool that writes its arguments and environment, in UTF-16, to a file named after itself. */
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

static BOOL WINAPI on_interrupt(DWORD event) {
  Sleep(300);
  puts("cleaned up");
  fflush(stdout);
  ExitProcess(STATUS_CONTROL_C_EXIT);
}

int wmain(int count, wchar_t **args, wchar_t **env) {
  wchar_t path[1024];
  GetModuleFileNameW(NULL, path, 1000);
  FILE *record = _wfopen(wcscat(path, L".record"), L"wb");
  for (int at = 1; at < count; at++) fwrite(args[at], 2, wcslen(args[at]) + 1, record);
  fwrite(L"\1", 2, 1, record);
  for (; *env; env++) fwrite(*env, 2, wcslen(*env) + 1, record);
  fclose(record);

  wchar_t *last = args[count - 1];
  if (!wcscmp(last, L"--version")) return puts("version 2.102.0") < 0;
  if (!wcsncmp(last, L"exit=", 5)) return wcstoul(last + 5, NULL, 0);
  if (!wcscmp(last, L"interrupt")) {
    SetConsoleCtrlHandler(on_interrupt, TRUE);
    GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0);
    Sleep(20000);
  }
  printf("token=%s key=%s\n", getenv("GH_TOKEN"), getenv("API_KEY"));
  wchar_t *config = _wgetenv(L"GH_CONFIG_DIR");
  FILE *hosts = config ? _wfopen(wcscat(wcscpy(path, config), L"/hosts.yml"), L"r") : NULL;
  for (int byte; hosts && (byte = fgetc(hosts)) != EOF;) putchar(byte);
  return 0;
}
