export { planReport } from './describe';
export { planGuard } from './plan';
export { startGuarded } from './start';
