package tidings.spring;

import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.context.request.WebRequest;

/** Serves {@link Endpoints} on Boot 3. It differs from {@link JavaxEndpoints} only in its imports. */
@Controller
@Order(Endpoints.FILTER_ORDER)
class JakartaEndpoints implements Filter {
    /** A provider, because filters are made while the web server starts, which is too early for the forum's beans. */
    private final ObjectProvider<Endpoints> endpoints;

    JakartaEndpoints(ObjectProvider<Endpoints> endpoints) {
        this.endpoints = endpoints;
    }

    @GetMapping(Endpoints.TOKEN_PATH)
    public void token(WebRequest request, HttpServletResponse response) throws IOException {
        send(endpoints.getObject().token(request), response);
    }

    @Override
    public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain) throws IOException, ServletException {
        HttpServletRequest http = (HttpServletRequest) request;
        String path = http.getRequestURI().substring(http.getContextPath().length());
        if (Endpoints.isSigned(http.getMethod(), path)) {
            send(endpoints.getObject().signed(path, http::getHeader, http.getInputStream()), (HttpServletResponse) response);
        } else {
            chain.doFilter(request, response);
        }
    }

    private static void send(Endpoints.Reply reply, HttpServletResponse response) throws IOException {
        response.setStatus(reply.status);
        reply.write(response::setHeader, response.getOutputStream());
    }
}
