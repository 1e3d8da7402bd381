// test/full/package runs install.ps1 in PowerShell, and has Ruby read the formula.
import { fetchConda, needSystemPackages } from '../programs.mjs';

needSystemPackages({ ruby: 'ruby' });
fetchConda('powershell', ['powershell=7']);
