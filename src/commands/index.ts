import AgentStatus from './agent/status';
export const COMMANDS = { 'agent:status': AgentStatus };
