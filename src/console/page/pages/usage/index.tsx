import type { ReactElement } from 'react';
import { Chart } from './chart';
import { Log } from './log';

export function Usage(): ReactElement {
  return (
    <>
      <Chart />
      <Log />
    </>
  );
}
