const js = require('@eslint/js');
const globals = require('globals');

module.exports = [
  { ignores: ['target/'] },
  js.configs.recommended,
  { files: ['src/main/resources/**/*.js'], languageOptions: { globals: { ...globals.browser, uPlot: 'readonly' } } },
  { files: ['load-tests/**/*.js'], languageOptions: { globals: { __ENV: 'readonly', console: 'readonly' } } },
  { files: ['**/*.mjs', '**/*.cjs'], languageOptions: { globals: globals.node } },
];
