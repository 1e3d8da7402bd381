// test/full/package runs install.ps1 in PowerShell.
import { fetchConda } from '../programs.mjs';

fetchConda('powershell', ['powershell=7']);
