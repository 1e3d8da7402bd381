import CanaryPlant from './plant';

export default class Canary extends CanaryPlant {}
