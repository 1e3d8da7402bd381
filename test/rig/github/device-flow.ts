import type { ReceivedRequest, Reply } from '../../../src/demo/github/http';
import type { GitHub } from './github';

function form(fields: Record<string, string>): Reply {
  return {
    headers: { 'content-type': 'application/x-www-form-urlencoded' },
    body: new URLSearchParams(fields).toString(),
  };
}

/** OAuth's device flow, in which the person has always signed in by the first poll. */
export function answerDeviceFlow(github: GitHub, request: ReceivedRequest): Reply | undefined {
  if (request.path === '/login/device/code') {
    const verification_uri = `${github.origin}/login/device`;
    return form({ device_code: 'device', user_code: 'ABCD-1234', verification_uri, interval: '0', expires_in: '900' });
  }
  if (request.path !== '/login/oauth/access_token') return undefined;
  return form({ access_token: github.addAccount(github.deviceAccount), token_type: 'bearer', scope: 'repo,read:org' });
}
