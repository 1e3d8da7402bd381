import { customAlphabet } from 'nanoid';

const random = customAlphabet('0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz', 32);
const SHAPE = /cwph[0-9A-Za-z]{32}/;

export function newPlaceholder(): string {
  return `cwph${random()}`;
}

export function placeholderIn(text: string | undefined): string | undefined {
  return SHAPE.exec(text ?? '')?.[0];
}
