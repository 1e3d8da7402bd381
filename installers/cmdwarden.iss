; The setup program that winget runs: the tarball and install.ps1. scripts/release/packages.mjs defines the names.
[Setup]
AppId=CmdWarden
AppName=CmdWarden
AppVersion={#Version}
AppPublisher=CmdWarden
DefaultDirName={userpf}\CmdWarden
DisableDirPage=yes
DisableProgramGroupPage=yes
PrivilegesRequired=lowest
ChangesEnvironment=yes

[Files]
Source: "{#Folder}\{#Tarball}"; Flags: dontcopy
Source: "install.ps1"; DestDir: "{app}"

[UninstallRun]
Filename: "powershell.exe"; Parameters: "-NoProfile -ExecutionPolicy Bypass -File ""{app}\install.ps1"" -Remove -Prefix ""{app}"""; Flags: runhidden; RunOnceId: "Remove"

[Code]
// Not in a Run section, where a failure would not fail the setup.
function PrepareToInstall(var NeedsRestart: Boolean): String;
var
  Status: Integer;
begin
  Result := '';
  ExtractTemporaryFile('{#Tarball}');
  ExtractTemporaryFile('install.ps1');
  if not Exec('powershell.exe',
    ExpandConstant('-NoProfile -ExecutionPolicy Bypass -File "{tmp}\install.ps1" "{tmp}\{#Tarball}" -Sha256 {#Sha256} -Prefix "{app}"'),
    '', SW_HIDE, ewWaitUntilTerminated, Status) or (Status <> 0) then
    Result := 'CmdWarden was not installed. It needs Node 20.19 or later on PATH.';
end;
