import { ChartColumn, KeyRound, type LucideIcon, Radar, ShieldCheck, Stethoscope, Wrench } from 'lucide-react';
import type { ComponentType } from 'react';
import { Detectors } from './detectors';
import { Doctor } from './doctor';
import { Gates } from './gates';
import { Secrets } from './secrets';
import { Tools } from './tools';
import { Usage } from './usage';

export interface Page {
  id: string;
  title: string;
  lead: string;
  icon: LucideIcon;
  view: ComponentType;
}

export const PAGES: [Page, ...Page[]] = [
  {
    id: 'gates',
    title: 'Secret Gates',
    lead: 'Who may use which credential without asking you.',
    icon: ShieldCheck,
    view: Gates,
  },
  {
    id: 'detectors',
    title: 'Detectors',
    lead: 'Secrets that any program on this machine can still read.',
    icon: Radar,
    view: Detectors,
  },
  {
    id: 'tools',
    title: 'Hardened Tools',
    lead: 'The tools that run behind the gate, with their logins in the vault.',
    icon: Wrench,
    view: Tools,
  },
  {
    id: 'secrets',
    title: 'Secrets',
    lead: 'Named secrets that commands can use. Their values never reach this page.',
    icon: KeyRound,
    view: Secrets,
  },
  {
    id: 'usage',
    title: 'Secret Usage',
    lead: 'Every request that reached the gate, and what became of it.',
    icon: ChartColumn,
    view: Usage,
  },
  {
    id: 'doctor',
    title: 'Doctor',
    lead: 'Whether the agent, the vault, the shims and your shells are in order.',
    icon: Stethoscope,
    view: Doctor,
  },
];
