/* Asks Windows what a test cannot see from outside. The first argument says what. */
#include <stdio.h>
#include <windows.h>
#include <aclapi.h>
#include <sddl.h>
#include <wincrypt.h>
#include <winternl.h>

static int print(const wchar_t *text) {
  static char bytes[1 << 17];
  WideCharToMultiByte(CP_UTF8, 0, text, -1, bytes, sizeof bytes, NULL, NULL);
  return fputs(bytes, stdout) < 0;
}

static int pipe_rules(wchar_t *name) {
  SECURITY_INFORMATION parts = OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION;
  PSECURITY_DESCRIPTOR rules;
  wchar_t *text;
  WaitNamedPipeW(name, 5000);
  HANDLE pipe = CreateFileW(name, GENERIC_READ, 0, NULL, OPEN_EXISTING, 0, NULL);
  if (pipe == INVALID_HANDLE_VALUE) return 1;
  if (GetSecurityInfo(pipe, SE_KERNEL_OBJECT, parts, NULL, NULL, NULL, NULL, &rules)) return 1;
  return !ConvertSecurityDescriptorToStringSecurityDescriptorW(rules, SDDL_REVISION_1, parts, &text, NULL) || print(text);
}

/* Serves a pipe with these rules until a client has left, and says whether that sent anything. */
static int serve(wchar_t *name, wchar_t *rules, wchar_t *address_file) {
  SECURITY_ATTRIBUTES security = {sizeof security};
  ConvertStringSecurityDescriptorToSecurityDescriptorW(rules, SDDL_REVISION_1, &security.lpSecurityDescriptor, NULL);
  HANDLE pipe = CreateNamedPipeW(name, PIPE_ACCESS_DUPLEX, 0, 1, 4096, 4096, 0, &security);
  if (pipe == INVALID_HANDLE_VALUE) return 1;
  FILE *address = _wfopen(address_file, L"w");
  fprintf(address, "%ls", name);
  fclose(address);
  char byte;
  DWORD count = 0;
  ConnectNamedPipe(pipe, NULL);
  ReadFile(pipe, &byte, 1, &count, NULL);
  return print(count ? L"got a request" : L"got nothing");
}

static int parents_line(void) {
  static wchar_t line[1 << 15];
  PROCESS_BASIC_INFORMATION info;
  PEB block;
  RTL_USER_PROCESS_PARAMETERS given;
  NtQueryInformationProcess(GetCurrentProcess(), ProcessBasicInformation, &info, sizeof info, NULL);
  HANDLE parent = OpenProcess(PROCESS_QUERY_INFORMATION | PROCESS_VM_READ, FALSE, info.InheritedFromUniqueProcessId);
  NtQueryInformationProcess(parent, ProcessBasicInformation, &info, sizeof info, NULL);
  ReadProcessMemory(parent, info.PebBaseAddress, &block, sizeof block, NULL);
  ReadProcessMemory(parent, block.ProcessParameters, &given, sizeof given, NULL);
  ReadProcessMemory(parent, given.CommandLine.Buffer, line, given.CommandLine.Length, NULL);
  return print(line);
}

/* Runs a line below a process that nobody may open, as nobody may open another account's. */
static int run_closed(wchar_t *line) {
  PSECURITY_DESCRIPTOR rules;
  STARTUPINFOW start = {sizeof start};
  PROCESS_INFORMATION child;
  DWORD code = 1;
  ConvertStringSecurityDescriptorToSecurityDescriptorW(L"D:P(A;;GA;;;SY)", SDDL_REVISION_1, &rules, NULL);
  SetKernelObjectSecurity(GetCurrentProcess(), DACL_SECURITY_INFORMATION, rules);
  if (OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, GetCurrentProcessId())) return print(L"still open") + 1;
  if (!CreateProcessW(NULL, line, NULL, NULL, TRUE, 0, NULL, NULL, &start, &child)) return 1;
  WaitForSingleObject(child.hProcess, INFINITE);
  GetExitCodeProcess(child.hProcess, &code);
  return code;
}

static int store_certificate(wchar_t *store, wchar_t *file) {
  static BYTE der[8192];
  DWORD size = fread(der, 1, sizeof der, _wfopen(file, L"rb"));
  HCERTSTORE opened = CertOpenStore(CERT_STORE_PROV_SYSTEM_W, 0, 0, CERT_SYSTEM_STORE_CURRENT_USER, store);
  BOOL added = CertAddEncodedCertificateToStore(opened, X509_ASN_ENCODING, der, size, CERT_STORE_ADD_ALWAYS, NULL);
  return !(added && CertCloseStore(opened, 0));
}

int wmain(int count, wchar_t **args) {
  if (!wcscmp(args[1], L"pipe-rules")) return pipe_rules(args[2]);
  if (!wcscmp(args[1], L"serve")) return serve(args[2], args[3], args[4]);
  if (!wcscmp(args[1], L"parents-line")) return parents_line();
  if (!wcscmp(args[1], L"run-closed")) return run_closed(args[2]);
  if (!wcscmp(args[1], L"store-certificate")) return store_certificate(args[2], args[3]);
  return 2;
}
