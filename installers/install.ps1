<#
.SYNOPSIS
Installs CmdWarden for this user, from a tarball whose checksum it verifies. See docs/install.md.
.PARAMETER Tarball
A file or an https address.
.PARAMETER Sha256
The tarball's checksum. Without it, the checksum comes from the SHA256SUMS beside the tarball.
#>
param(
  [string]$Tarball,
  [string]$Sha256,
  [string]$Prefix = (Join-Path $env:LOCALAPPDATA 'Programs\CmdWarden'),
  [switch]$NoPath,
  [switch]$Remove
)
$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue'

$Prefix = $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($Prefix)
$bin = Join-Path $Prefix 'bin'
$package = Join-Path $Prefix 'cmdwarden'
$commands = 'cw.cmd', 'cmdwarden.cmd' | ForEach-Object { Join-Path $bin $_ }
# Between the two renames of an upgrade, the earlier version is the one in .old.
$commandText = @'
@echo off
rem Written by CmdWarden's install.ps1.
setlocal
set "cw_package=%~dp0..\cmdwarden"
if not exist "%cw_package%\" set "cw_package=%cw_package%.old"
node -- "%cw_package%\bin\cw.cjs" %*
'@ -replace '\r?\n', "`r`n"

function Test-Ours($File) {
  (Test-Path -LiteralPath $File) -and [IO.File]::ReadAllText($File).Contains("CmdWarden's install.ps1")
}

function Remove-Tree($Path) {
  if (Test-Path -LiteralPath $Path) { Remove-Item -LiteralPath $Path -Recurse -Force }
}

function Remove-Leftovers {
  Remove-Tree "$package.old"
  Get-ChildItem -LiteralPath $Prefix -Filter 'cmdwarden.new.*' | ForEach-Object { Remove-Tree $_.FullName }
}

function Copy-Source($From, $To) {
  if ($From -match '^https://') {
    try { $answer = Invoke-WebRequest -UseBasicParsing $From -TimeoutSec 600 } catch { throw "$From cannot be read. $($_.Exception.Message)" }
    # Windows PowerShell follows a redirect to plain http.
    if ("$($answer.BaseResponse.ResponseUri)" -match '^http:') { throw "$From leads to an address that is not https." }
    [IO.File]::WriteAllBytes($To, $answer.RawContentStream.ToArray())
  }
  elseif ($From -match '://') { throw "$From is not an https address." }
  elseif (Test-Path -LiteralPath $From -PathType Leaf) { Copy-Item -LiteralPath $From -Destination $To }
  else { throw "$From cannot be read. The tarball needs its SHA256SUMS beside it, or -Sha256." }
}

function Assert-Checksum($File, $Work) {
  $name = $Tarball -replace '.*[\\/]'
  $expected = $Sha256
  if (-not $expected) {
    $sums = Join-Path $Work 'sums'
    Copy-Source ($Tarball -replace '[^\\/]+$', 'SHA256SUMS') $sums
    $line = [regex]::Match([IO.File]::ReadAllText($sums), "(?m)^(\w+)\s+\*?$([regex]::Escape($name))\s*$")
    if (-not $line.Success) { throw "SHA256SUMS does not list $name. Give the checksum with -Sha256." }
    $expected = $line.Groups[1].Value
  }
  $actual = (Get-FileHash -LiteralPath $File -Algorithm SHA256).Hash.ToLower()
  if ($actual -ne $expected) { throw "the checksum of $name is $actual, not $expected. Nothing was changed. Fetch it again." }
}

# Through the registry, since .NET's own call would expand the %VARIABLES% of the other entries for good.
function Set-OnPath([bool]$Wanted) {
  if ($NoPath) { return }
  $key = [Microsoft.Win32.Registry]::CurrentUser.CreateSubKey('Environment')
  $entries = @($key.GetValue('Path', '', 'DoNotExpandEnvironmentNames') -split ';' | Where-Object { $_ })
  if (($entries -contains $bin) -eq $Wanted) { return }
  $entries = if ($Wanted) { $entries + $bin } else { $entries | Where-Object { $_ -ne $bin } }
  $key.SetValue('Path', ($entries -join ';'), 'ExpandString')
  # Removing a variable that is not there makes Windows tell Explorer to read them all again.
  [Environment]::SetEnvironmentVariable('CMDWARDEN_INSTALL', [NullString]::Value, 'User')
}

function Install-Package {
  if (-not $Tarball) { throw 'name the tarball: install.ps1 TARBALL [-Sha256 HASH] [-Prefix FOLDER] [-NoPath]' }
  if (-not (Get-Command node -ErrorAction SilentlyContinue) -or [version]((node --version) -replace '^v|-.*') -lt [version]'20.19') {
    throw 'CmdWarden needs Node 20.19 or later on PATH. Install it, then run this again.'
  }
  foreach ($command in $commands) {
    if ((Test-Path -LiteralPath $command) -and -not (Test-Ours $command)) { throw "$command is another program. Remove it, or give another -Prefix." }
  }
  if ((Test-Path -LiteralPath $package) -and -not (Test-Ours $commands[0])) { throw "$package is not from install.ps1. Move it, or give another -Prefix." }
  $work = [IO.Directory]::CreateDirectory("$package.new.$PID").FullName
  try {
    Copy-Source $Tarball (Join-Path $work 'tarball')
    Assert-Checksum (Join-Path $work 'tarball') $work
    # By a relative name: Git's tar would take a drive letter for a host.
    Push-Location -LiteralPath $work
    try { tar -xzf tarball } finally { Pop-Location }
    $entry = Join-Path $work 'package/bin/cw.cjs'
    if ($LASTEXITCODE -or -not (Test-Path -LiteralPath $entry)) { throw "$Tarball is not a CmdWarden package. Nothing was changed." }
    $version = node $entry --version
    if ($LASTEXITCODE) { throw "$Tarball does not run here. Nothing was changed." }

    [void][IO.Directory]::CreateDirectory($bin)
    foreach ($command in $commands) {
      [IO.File]::WriteAllText((Join-Path $work 'command'), $commandText)
      Move-Item -LiteralPath (Join-Path $work 'command') -Destination $command -Force
    }
    if (Test-Path -LiteralPath $package) {
      Remove-Tree "$package.old"
      [IO.Directory]::Move($package, "$package.old")
    }
    [IO.Directory]::Move((Join-Path $work 'package'), $package)
  } finally {
    Remove-Tree $work
  }
  Remove-Leftovers
  Set-OnPath $true
  "Installed $($version -replace ' .*') in $package."
  'Next, in a new terminal: cw setup'
}

function Remove-Package {
  if (-not (Test-Ours $commands[0])) { throw "install.ps1 has installed nothing in $Prefix. Give the -Prefix that you installed with." }
  Remove-Tree $package
  Remove-Leftovers
  Set-OnPath $false
  $commands | Where-Object { Test-Ours $_ } | ForEach-Object { Remove-Item -LiteralPath $_ }
  "Removed $package. Any shims go on working; ``cw uninstall`` undoes them too."
}

try {
  if ($Remove) { Remove-Package } else { Install-Package }
} catch {
  [Console]::Error.WriteLine("install.ps1: $($_.Exception.Message)")
  exit 1
}
