const holder = document.getElementById("reference");

SwaggerUIBundle({
  domNode: holder,
  url: holder.dataset.schema,
  validatorUrl: null, // Otherwise it asks swagger.io for a badge.
  defaultModelsExpandDepth: -1,
  requestInterceptor(request) {
    request.headers["X-CSRFToken"] = holder.dataset.csrf;
    return request;
  },
});
