import { fetchConda, fetchDebian, fetchNpm } from '../programs.mjs';

// The servers that test/full/logins runs the real tools against.
fetchNpm('verdaccio', ['verdaccio@6.8.0']);
fetchDebian('registry', ['docker-registry']);
fetchConda('moto', ['moto=5', 'flask', 'flask-cors', 'python=3.12']);
