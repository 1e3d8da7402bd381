import { useStdout } from 'ink';
import { useEffect, useState } from 'react';
import { GUARD_MS } from '../gate/key-guard';
import type { Size } from './card-screen';

export function useSize(): Size {
  const { stdout } = useStdout();
  // A terminal that was given no size reports zero.
  const measure = (): Size => ({ columns: stdout.columns || 80, rows: stdout.rows || 24 });
  const [size, setSize] = useState(measure);
  useEffect(() => {
    const update = (): void => setSize(measure());
    stdout.on('resize', update);
    return () => void stdout.off('resize', update);
  }, [stdout]);
  return size;
}

/** False for the component's first half second, and until what was typed in that time has been read. */
export function useArmed(): boolean {
  const [armed, setArmed] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setImmediate(() => setArmed(true)), GUARD_MS);
    return () => clearTimeout(timer);
  }, []);
  return armed;
}
